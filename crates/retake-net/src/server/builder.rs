use std::time::Duration;

use retake::{EntityInfo, Replicate, Schema, World};

use super::grid::Grid;
use super::history::History;
use super::policy::Policies;
use super::scene::Scene;
use super::settings::Settings;
use crate::wire::numbering::Wire;
use crate::{Error, Policy, Relevancy, Result, Server, Viewpoint};

/// Settings for a [`Server`].
#[derive(Debug)]
#[must_use]
pub struct ServerBuilder {
    schema: Schema,
    pub(super) settings: Settings,
    policies: Policies,
    cell_size: f32,
    max_rewind: Duration,
    kill_cam_history: Duration,
}

impl Server {
    /// Starts on a server's settings.
    pub fn builder(schema: &Schema) -> ServerBuilder {
        ServerBuilder::new(schema)
    }
}

impl ServerBuilder {
    fn new(schema: &Schema) -> Self {
        let mut policies = Policies::default();
        policies.by_template.insert(Viewpoint::TEMPLATE.to_owned(), Policy::new(Relevancy::Never));
        Self {
            schema: schema.clone(),
            settings: Settings::default(),
            policies,
            cell_size: 64.0,
            max_rewind: Duration::from_millis(500),
            kill_cam_history: Duration::from_secs(60),
        }
    }

    /// Sets how the entities of a template are replicated.
    pub fn policy(mut self, template: &str, policy: Policy) -> Self {
        self.policies.by_template.insert(template.to_owned(), policy);
        self
    }

    /// Sets the policy of every template that has none of its own, so that a new one starts hidden.
    pub fn default_policy(mut self, policy: Policy) -> Self {
        self.policies.default = policy;
        self
    }

    /// Has all of a [team](Server::set_team) see what any member does by [`Relevancy::Within`].
    pub fn team_sight(mut self, shared: bool) -> Self {
        self.settings.team_sight = shared;
        self
    }

    /// Sets the rule for [`Relevancy::Custom`]. It is given a client's owner number and an entity.
    ///
    /// The world that it is given holds the entity. To judge one that went in this tick, the server
    /// puts it back, as it last was, in a copy of the world that it keeps from then on.
    pub fn custom_rule(
        mut self,
        rule: impl Fn(u64, &EntityInfo, &World) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.settings.custom_rule = Some(Box::new(rule));
        self
    }

    /// Sets the spatial index's least cell size. About the shortest view distance is best.
    ///
    /// The default is 64.
    pub fn cell_size(self, cell_size: f32) -> Self {
        Self { cell_size, ..self }
    }

    /// Sets the most bytes a second for each client. The default is 128,000.
    ///
    /// On a congested link it falls, to 4,000 at the least. One packet goes each tick regardless,
    /// with a few bytes and any unreliable calls.
    pub fn budget(mut self, bytes_per_second: u32) -> Self {
        self.settings.budget = bytes_per_second.into();
        self
    }

    /// Has clients see only whole ticks. Intervals and priorities then have no effect.
    pub fn snapshots(mut self, snapshots: bool) -> Self {
        self.settings.snapshots = snapshots;
        self
    }

    /// Lets each client send the event `T`, so many times a second.
    ///
    /// A second's worth may come at once, and after an outage, what was held up by it.
    pub fn accept<T: Replicate>(self, per_second: f64) -> Self {
        self.accept_named(&T::definition().name, per_second)
    }

    /// Like [`accept`](Self::accept), by the event's name.
    pub fn accept_named(mut self, event: &str, per_second: f64) -> Self {
        self.settings.accepted.insert(event.to_owned(), per_second);
        self
    }

    /// Sends the event `T` once, with no promise that it arrives. Others are reliable and in order.
    pub fn unreliable<T: Replicate>(self) -> Self {
        self.unreliable_named(&T::definition().name)
    }

    /// Like [`unreliable`](Self::unreliable), by the event's name.
    pub fn unreliable_named(mut self, event: &str) -> Self {
        self.settings.unreliable.insert(event.to_owned());
        self
    }

    /// Caps how far back a client's view may be. The default is half a second.
    pub fn max_rewind(self, max_rewind: Duration) -> Self {
        Self { max_rewind, ..self }
    }

    /// Has a kill cam also hold what was relevant to the killer. The victim's audiences still apply.
    ///
    /// The server then works out relevancy for bots too, so the custom rule is asked about them.
    pub fn killer_view_in_kill_cams(mut self, included: bool) -> Self {
        self.settings.killer_view_in_kill_cams = included;
        self
    }

    /// Sets how long the server remembers who saw what, for kill cams. The default is 60 s.
    pub fn kill_cam_history(self, kill_cam_history: Duration) -> Self {
        Self { kill_cam_history, ..self }
    }

    /// Sets how long a client may be silent. The default is 10 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// Sets the data that may wait for one client before it is dropped. The default is 16 MiB.
    ///
    /// Calls and kill cams count, and entities do not.
    pub fn backlog_bytes(mut self, bytes: usize) -> Self {
        self.settings.backlog_bytes = bytes;
        self
    }

    /// Checks the settings and makes the server.
    pub fn build(self) -> Result<Server> {
        let Self { schema, settings, policies, cell_size, max_rewind, kill_cam_history } = self;
        for name in settings.accepted.keys().chain(&settings.unreliable) {
            schema.event(name)?;
        }
        let mut numbers =
            settings.accepted.values().copied().chain([cell_size.into(), settings.budget]);
        if !numbers.all(|number| number.is_finite() && number > 0.0) {
            return Err(Error::invalid(
                "the cell size, the budget and the rates of calls must be above 0",
            ));
        }
        let ticks = |time: Duration| (time.as_secs_f64() * schema.tick_rate()).ceil() as u64;
        let scene = Scene::new(
            Wire::new(&schema),
            policies,
            settings.custom_rule.is_some(),
            Grid::new(cell_size),
            ticks(max_rewind).min(1_000_000),
        );
        let flaws = scene.policies.by_template.iter().filter_map(|(template, policy)| {
            Some((template, scene.flaw(policy.relevancy, scene.poses.has_positions())?))
        });
        if let Some((template, reason)) = flaws.min() {
            return Err(Error::invalid(format_args!("the template `{template}` {reason}")));
        }
        if let Some(reason) =
            scene.flaw(scene.policies.default.relevancy, scene.poses.has_positions())
        {
            return Err(Error::invalid(format_args!("the default policy {reason}")));
        }
        Ok(Server::over(scene, settings, History::new(ticks(kill_cam_history))))
    }
}
