//! What turns one state into another, and how that is found.

pub(crate) mod baseline;
pub(crate) mod by_component;
pub(crate) mod comparison;
pub(crate) mod delta;
pub(crate) mod differ;
pub(crate) mod row_list;
