/// The roles that bear on what a viewer is given.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Secrecy {
    /// `in_view`: a reference, or an item of a list, is left out if the viewer does not see its entity.
    InView,
    /// `over_at`: the list item that holds this tick is left out if its entity came into view later.
    OverAt,
    /// `audience_in:COMPONENT`: it has the audience of the field of that component which the first
    /// text beside it names.
    AudienceIn(String),
}

impl Secrecy {
    pub fn of_role(role: &str) -> Option<Self> {
        match role {
            "in_view" => Some(Self::InView),
            "over_at" => Some(Self::OverAt),
            _ => role.strip_prefix("audience_in:").map(|name| Self::AudienceIn(name.to_owned())),
        }
    }
}
