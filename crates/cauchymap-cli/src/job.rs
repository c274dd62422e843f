//! A table that has been prepared for the engine.

use std::sync::Arc;

use cauchymap::{Affinities, Input, Options, Runner};
use cauchymap_io::{Graph, Preparation, PrepareOptions, Prepared, Result, Table};

use crate::account::Account;

/// A prepared table, and the options that suit it.
pub struct Job {
    pub preparation: Preparation,
    pub prepared: Prepared,
    affinities: Option<Arc<Affinities>>,
    pub options: Options,
}

impl Job {
    /// Prepares the table, and tells the user how.
    pub fn new(
        table: Table,
        wishes: &PrepareOptions,
        options: Options,
        runner: &mut Runner,
        account: &mut Account,
    ) -> Result<Self> {
        let (preparation, prepared) =
            account.during("preparing", || Preparation::fit(table, wishes, runner))?;
        account.of_input(&preparation, &prepared);
        let affinities = match prepared.graph {
            Some(Graph::Affinities) => {
                Some(Arc::new(runner.install(|| Affinities::from_weights(&prepared.matrix))?))
            }
            _ => None,
        };
        Ok(Self {
            options: Options { metric: prepared.metric, ..options },
            preparation,
            prepared,
            affinities,
        })
    }

    pub fn input(&self) -> Input<'_> {
        match (&self.affinities, self.prepared.graph) {
            (Some(affinities), _) => Input::Affinities(affinities),
            (None, Some(_)) => Input::Distances(&self.prepared.matrix),
            (None, None) => Input::Features(&self.prepared.matrix),
        }
    }
}
