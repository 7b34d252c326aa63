//! The one way in for a page. A server and a worker both answer through it.

use retake::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::inspector::Inspector;

/// A clip may take this part of the memory. Its buffer doubles, and it has two worlds beside it.
const CLIPS_TO_THE_MEMORY: usize = 6;

impl Inspector {
    /// Answers a query by its name, with the parameters written as in a URL.
    ///
    /// The answer is JSON, except that `clip` gives a replay's file.
    pub fn answer(
        &self,
        name: &str,
        parameters: &str,
        is_spent: impl FnMut() -> bool,
    ) -> Result<Vec<u8>> {
        match name {
            "summary" => json(self.summary()),
            "scene" => json(self.scene(parse(parameters)?, is_spent)?),
            "entity" => json(self.entity(parse(parameters)?)?),
            "series" => json(self.series(parse(parameters)?, is_spent)?),
            "events" => json(self.events(parse(parameters)?, is_spent)?),
            "survey" => json(self.survey(parse(parameters)?, is_spent)?),
            "clip" => self.clip(parse(parameters)?, self.memory() / CLIPS_TO_THE_MEMORY, is_spent),
            _ => Err(Error::invalid(format_args!("there is no query called `{name}`"))),
        }
    }
}

fn parse<Query: DeserializeOwned>(parameters: &str) -> Result<Query> {
    let pairs = form_urlencoded::parse(parameters.as_bytes());
    serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
        .map_err(Error::invalid)
}

fn json(answer: impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(&answer).map_err(Error::invalid)
}
