//! A simulated link.
