//! What an FCS file says about its events.

use std::collections::BTreeMap;

/// One FCS file's description of its events. The table holds the values as they are stored: amplifier
/// scaling is not undone and nothing is compensated.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Acquisition {
    /// Every keyword, in upper case and with its `$`: `$CYT` names the instrument.
    pub keywords: BTreeMap<String, String>,
    /// The channels, in the file's order.
    pub channels: Vec<Channel>,
    /// The matrix from `$SPILLOVER`, `SPILL` or `$SPILL`, if there is one.
    pub spillover: Option<Spillover>,
}

/// One parameter of an FCS file.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Channel {
    /// `$PnN`, the detector, which is also the name of the table's column.
    pub name: String,
    /// `$PnS`, the stain or marker; may be empty.
    pub stain: String,
    /// `$PnR`, the range.
    pub range: f64,
    /// The first number of `$PnE`: the decades of a logarithmic amplifier, or 0 for a linear one.
    pub decades: f64,
    /// The second number of `$PnE`: what a stored 0 stands for on a logarithmic amplifier (a written 0 is
    /// read as 1). The true value is `offset * 10^(decades * stored / range)`.
    pub offset: f64,
    /// `$PnG`, the gain of a linear amplifier, or 1. The true value is `stored / gain`.
    pub gain: f64,
}

impl Channel {
    /// The true value for a stored one.
    pub(crate) fn linear(&self, stored: f64) -> f64 {
        match self.decades > 0.0 {
            true => self.offset * 10f64.powf(self.decades * stored / self.range),
            false => stored / self.gain,
        }
    }
}

impl Spillover {
    pub(crate) const KEYWORDS: [&str; 4] = ["$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER"];
}

/// How much of each dye's light each detector sees: observed = true x matrix, for a row of values.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Spillover {
    /// The names of the channels that it covers.
    pub channels: Vec<String>,
    /// The square matrix, row after row.
    pub values: Vec<f64>,
}
