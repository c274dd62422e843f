//! One map in the making, whose settings and neighbours may change between any two steps.

use std::sync::Arc;

use cauchymap::{
    Affinities, Descent, Error, Init, Input, Matrix, Neighbors, Options, Plan, Precision, Preset, Refinement,
    Result, Runner,
};
use serde::{Deserialize, Serialize};

use crate::data::Data;
use crate::lists::Lists;

/// Past this many points, the KL curve drops every other one.
const MOST_POINTS: usize = 1000;

/// Settings to change. Those left out stay as they are.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    perplexity: Option<Vec<f64>>,
    exaggeration: Option<f64>,
    dof: Option<f64>,
}

/// Something that changed the run, and the step after which it did.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Change {
    step: usize,
    what: String,
}

pub(crate) struct Run<'a> {
    pub data: Data<'a>,
    /// The principal components that stand in for the features, if the plan has them.
    reduced: Option<Matrix<'static>>,
    options: Options,
    pub plan: Plan,
    pub lists: Option<Lists>,
    pub affinities: Arc<Affinities>,
    descent: Descent,
    /// The steps of the descents that this one has taken over from.
    earlier_steps: usize,
    /// Steps, and the KL after them.
    pub curve: Vec<(usize, f64)>,
    pub changes: Vec<Change>,
}

fn checked_plan(options: &Options, data: &Data) -> Result<Plan> {
    let plan = options.plan(data.input())?;
    Refinement::check_memory(&plan, options.max_memory).map(|()| plan)
}

impl<'a> Run<'a> {
    /// A run at its first positions, on rough neighbours.
    pub fn begin(data: Data<'a>, options: Options, runner: &mut Runner) -> Result<Self> {
        let plan = checked_plan(&options, &data)?;
        let reduced = cauchymap::reduce(data.input(), &plan, runner)?.map(|(_, rows)| rows);
        let features = features(&data, &reduced);
        let refinement = features.map(|features| Refinement::begin(features, &plan, runner)).transpose()?;
        let mut lists = refinement.map(|refinement| Lists::new(refinement, plan.rows));
        let affinities = affinities(data.input(), features.zip(lists.as_mut()), &plan, runner)?;
        let descent = first_descent(features, &affinities, &plan, runner)?;
        let (curve, changes) = Default::default();
        Ok(Self {
            data,
            reduced,
            options,
            plan,
            lists,
            affinities,
            descent,
            earlier_steps: 0,
            curve,
            changes,
        })
    }

    /// A run of these rows alone, with this one's settings as far as they suit so few.
    pub fn of_rows(&self, rows: &[u32], runner: &mut Runner) -> Result<Run<'static>> {
        let (data, mut options) = (self.data.select(rows)?, self.options.clone());
        if matches!(options.init, Init::Supplied(_)) {
            options.init = Init::default();
        }
        if self.plan.neighbors >= rows.len()
            || matches!(options.plan(data.input()), Err(Error::Option { .. }))
        {
            options.perplexity.clear();
        }
        Run::begin(data, options, runner)
    }

    /// Goes back to the first positions, with the settings and the neighbours as they are now.
    pub fn restart(&mut self, runner: &mut Runner) -> Result<()> {
        self.descent =
            first_descent(features(&self.data, &self.reduced), &self.affinities, &self.plan, runner)?;
        (self.earlier_steps, self.curve, self.changes) = Default::default();
        Ok(())
    }

    /// Goes on from the map as it stands under other settings. If they are refused, nothing changes.
    pub fn set(&mut self, settings: Settings, runner: &mut Runner) -> Result<()> {
        let (mut options, mut told) = (self.options.clone(), Vec::new());
        if let Some(perplexities) = settings.perplexity {
            if let Input::Affinities(_) = self.data.input() {
                return Err(Error::Data("affinities have no perplexity; give features or distances".into()));
            }
            told.push(format!(
                "perplexity {}",
                perplexities.iter().map(f64::to_string).collect::<Vec<_>>().join(",")
            ));
            (options.perplexity, options.preset) = (perplexities, Preset::Local);
        }
        if let Some(exaggeration) = settings.exaggeration {
            told.push(format!("exaggeration {exaggeration}"));
            options.exaggeration = exaggeration;
        }
        if let Some(dof) = settings.dof {
            told.push(format!("dof {dof}"));
            options.dof = dof;
        }
        let plan = checked_plan(&options, &self.data)?;
        if plan.scales != self.plan.scales {
            self.lists.iter_mut().try_for_each(|lists| lists.lengthen(&plan, runner))?;
            let searched = features(&self.data, &self.reduced).zip(self.lists.as_mut());
            self.affinities = affinities(self.data.input(), searched, &plan, runner)?;
        }
        (self.options, self.plan) = (options, plan);
        self.note(told.join(", "));
        self.go_on(runner)
    }

    /// Goes on from the map as it stands with the neighbours as they are now.
    pub fn take_neighbors(&mut self, what: &str, runner: &mut Runner) -> Result<()> {
        let searched = features(&self.data, &self.reduced).zip(self.lists.as_mut());
        self.affinities = affinities(self.data.input(), searched, &self.plan, runner)?;
        self.note(what.into());
        // Late in a descent, the map would settle before it had adapted.
        if 2 * self.descent.step() < self.descent.steps() {
            self.descent.retune(Arc::clone(&self.affinities), &self.plan, runner)
        } else {
            self.go_on(runner)
        }
    }

    fn note(&mut self, what: String) {
        self.changes.push(Change { step: self.step(), what });
    }

    /// A new descent takes over: with the early steps that are left, and then the whole of the later ones.
    pub fn go_on(&mut self, runner: &mut Runner) -> Result<()> {
        let (step, places, affinities) = (self.step(), self.coordinates(), Arc::clone(&self.affinities));
        let mut plan = self.plan.clone();
        self.descent = if step < plan.schedule.early_steps {
            plan.schedule.early_steps -= step;
            plan.schedule.steps -= step;
            Descent::new(affinities, &places, &plan, runner)?
        } else {
            Descent::resume(affinities, &places, &plan, runner)?
        };
        self.earlier_steps = step;
        Ok(())
    }

    /// Takes a step, and does its share of the search for neighbours.
    pub fn advance(&mut self, runner: &mut Runner) -> Result<()> {
        self.descent.advance(1, runner)?;
        let last = self.descent.is_finished();
        if self.lists.as_mut().map_or(Ok(false), |lists| lists.search(last, runner))? {
            self.take_neighbors("neighbours refined", runner)?;
        }
        Ok(())
    }

    /// How many rows wait to be made exact.
    pub fn waiting(&self) -> usize {
        self.lists.as_ref().map_or(0, Lists::waiting)
    }

    /// Makes some of them exact. The map takes them in when all are.
    pub fn make_exact(&mut self, runner: &mut Runner) -> Result<()> {
        if self.lists.as_mut().map_or(Ok(false), |lists| lists.take_turn(runner))? {
            self.take_neighbors("neighbours made exact", runner)?;
        }
        Ok(())
    }

    /// Adds the map as it stands to the curve: its KL, or a quick estimate of it.
    pub fn measure(&mut self, exactly: bool, runner: &mut Runner) -> Result<()> {
        let kl = if exactly { self.descent.kl(runner) } else { self.descent.kl_estimate(runner) }?;
        let step = self.step();
        self.curve.pop_if(|last| last.0 == step);
        if self.curve.len() >= MOST_POINTS {
            self.curve = self.curve.iter().copied().step_by(2).collect();
        }
        self.curve.push((step, kl));
        Ok(())
    }

    /// Whether there is no step left to take.
    pub fn is_settled(&self) -> bool {
        self.descent.is_finished() && !self.lists.as_ref().is_some_and(Lists::is_searching)
    }

    /// The steps since the first positions.
    pub fn step(&self) -> usize {
        self.earlier_steps + self.descent.step()
    }

    /// The step at which the map will settle, if nothing changes.
    pub fn last_step(&self) -> usize {
        self.earlier_steps + self.descent.steps()
    }

    pub fn coordinates(&self) -> Vec<f32> {
        self.descent.coordinates()
    }

    pub fn precision(&self) -> Vec<Precision> {
        self.lists.as_ref().map_or_else(|| vec![Precision::Exact; self.plan.rows], Lists::precision)
    }
}

fn features<'a>(data: &'a Data, reduced: &'a Option<Matrix>) -> Option<&'a Matrix<'a>> {
    match data.input() {
        Input::Features(given) => Some(reduced.as_ref().unwrap_or(given)),
        _ => None,
    }
}

fn affinities(
    input: Input,
    searched: Option<(&Matrix, &mut Lists)>,
    plan: &Plan,
    runner: &mut Runner,
) -> Result<Arc<Affinities>> {
    match (input, searched) {
        (Input::Affinities(given), _) => Ok(Arc::clone(given)),
        (_, Some((features, lists))) => lists.refinement.affinities(features, plan, runner).map(Arc::new),
        _ => Affinities::calibrate(Neighbors::search(input, plan, runner)?, plan, runner).map(Arc::new),
    }
}

fn first_descent(
    features: Option<&Matrix>,
    affinities: &Arc<Affinities>,
    plan: &Plan,
    runner: &mut Runner,
) -> Result<Descent> {
    let places = cauchymap::start(features, affinities, plan, runner)?;
    Descent::new(Arc::clone(affinities), &places, plan, runner)
}
