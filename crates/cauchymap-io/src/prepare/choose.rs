//! From the roles that were found and the user's wishes to the features and the label.

use std::collections::BTreeMap;

use super::cells::Codes;
use super::cytometry;
use super::inputs::{Feature, Inputs};
use super::names::{Directory, listed};
use super::options::PrepareOptions;
use super::roles::{self, Finding, MOST_LEVELS, Role};
use crate::error::{Error, Result, bail, ensure};
use crate::read::counted;
use crate::table::{Block, Origin, Table};

fn directory(table: &Table) -> Directory<'_> {
    Directory {
        names: table.columns.iter().map(|column| &*column.name).collect(),
        aliases: cytometry::stains(table),
    }
}

/// The position of the column with a name or, in an FCS file, a stain. An error names the `option` and
/// lists the columns.
pub fn find_column(table: &Table, name: &str, option: &str) -> Result<usize> {
    directory(table).find(name, option)
}

pub(super) struct Choice {
    pub inputs: Inputs,
    pub roles: Vec<(String, Role)>,
    pub notes: Vec<String>,
}

pub(super) fn choose(
    table: &Table,
    options: &PrepareOptions,
    codes: &Codes,
    is_cytometry: bool,
) -> Result<Choice> {
    let mut findings = roles::find(table, codes, options.missing.is_empty() && !is_cytometry)?;
    if table.sampled {
        roles::allow_for_sampling(&table.columns, &mut findings);
    }
    let directory = directory(table);
    let named_label = options.label.as_ref().map(|name| directory.find(name, "--label")).transpose()?;
    if let Some(at) = named_label {
        findings[at].role = Role::Label;
    }
    // Naming ordinary columns as the features sets a block aside.
    let in_block =
        |block: &&Block| options.features.is_empty() || in_names(block).select(&options.features, "").is_ok();
    let block = table.block.as_ref().filter(in_block);
    let mut notes = Vec::new();
    let inputs = match block {
        Some(block) => {
            findings.iter_mut().filter(|f| f.role == Role::Feature).for_each(|f| f.role = Role::Annotation);
            of_block(table, block, options, &mut notes)?
        }
        None => {
            if is_cytometry {
                cytometry::keep_markers(table, &mut findings);
            } else {
                roles::admit_survey(&table.columns, &mut findings, codes);
            }
            overrule(&directory, options, &mut findings)?;
            of_columns(table, &findings, codes, &mut notes)?
        }
    };
    if let Some(at) = roles::evident_label(&table.columns, &findings).filter(|_| named_label.is_none()) {
        findings[at].role = Role::Label;
    }
    let roles: Vec<_> = table.columns.iter().zip(&findings).map(|(c, f)| (c.name.clone(), f.role)).collect();
    notes.extend(other_roles(&roles, block.is_none()));
    Ok(Choice { inputs, roles, notes })
}

fn in_names(block: &Block) -> Directory<'_> {
    Directory { names: block.column_names.iter().map(String::as_str).collect(), aliases: Vec::new() }
}

fn overrule(directory: &Directory, options: &PrepareOptions, findings: &mut [Finding]) -> Result<()> {
    let only = directory.select(&options.features, "--features")?;
    let include = directory.select(&options.include, "--include")?;
    let exclude = directory.select(&options.exclude, "--exclude")?;
    // A tiny table may hold nothing but what looks like counters and constants.
    let nothing_else = findings.iter().all(|finding| finding.role != Role::Feature);
    for (at, finding) in findings.iter_mut().enumerate() {
        let last_resort = nothing_else
            && finding.numbers.is_some()
            && matches!(finding.role, Role::Counter | Role::Constant);
        let found = finding.role == Role::Feature || last_resort;
        let wanted = only[at] || include[at] || (found && options.features.is_empty());
        finding.role = match finding.role {
            Role::Label => Role::Label,
            _ if exclude[at] => Role::Excluded,
            _ if wanted => Role::Feature,
            Role::Feature => Role::Excluded,
            role => role,
        };
    }
    Ok(())
}

fn of_columns(table: &Table, findings: &[Finding], codes: &Codes, notes: &mut Vec<String>) -> Result<Inputs> {
    let stains = cytometry::stains(table);
    let (mut features, mut shown) = (Vec::new(), Vec::new());
    for (at, (column, finding)) in table.columns.iter().zip(findings).enumerate() {
        if finding.role != Role::Feature {
            continue;
        }
        let name = column.name.clone();
        let levels: Vec<String> = match finding.numbers {
            Some(_) => Vec::new(),
            None => codes.levels(&column.spelled(), MOST_LEVELS).into_keys().collect(),
        };
        ensure!(
            levels.len() <= MOST_LEVELS,
            "`{name}` has over {MOST_LEVELS} different values, too many for a feature; leave it out"
        );
        shown.push(
            stains.get(at).filter(|stain| !stain.is_empty()).map_or(name.clone(), |&stain| stain.into()),
        );
        features.push(Feature { name, levels, code: finding.code });
    }
    if features.is_empty() {
        let seen: Vec<String> =
            table.columns.iter().zip(findings).map(|(c, f)| format!("{} ({})", c.name, f.role)).collect();
        bail!("no column holds measurements among {}; name the features with --features", listed(&seen, 12));
    }
    notes.push(format!(
        "features: {}: {} (--features, --exclude)",
        counted(features.len(), "column"),
        listed(&shown, 8)
    ));
    let questions = features.iter().filter(|feature| !feature.levels.is_empty()).count();
    if questions > 0 {
        notes.push(format!(
            "categories: {} as a 0/1 column for each level, so that each counts once",
            counted(questions, "feature")
        ));
    }
    let coded: Vec<String> =
        features.iter().filter_map(|f| Some(format!("{} in {}", f.code?, f.name))).collect();
    if !coded.is_empty() {
        notes.push(format!("codes: taken to mean missing: {} (--missing none)", listed(&coded, 8)));
    }
    let is_barcode = |f: &Feature| f.name.split(|c| !"ACGT".contains(c)).any(|bases| bases.len() >= 12);
    if features.iter().all(is_barcode) {
        notes
            .push("hint: the columns are named like cell barcodes; to map the cells, use --transpose".into());
    }
    Ok(Inputs { block: None, count: features.len(), features })
}

fn of_block(
    table: &Table,
    block: &Block,
    options: &PrepareOptions,
    notes: &mut Vec<String>,
) -> Result<Inputs> {
    if !options.include.is_empty() {
        return Err(Error::Usage(format!(
            "--include cannot add columns to the matrix `{}`; use --features to map columns instead",
            block.name
        )));
    }
    let names = in_names(block);
    let only = names.select(&options.features, "--features")?;
    // The table's own columns are not features here, so excluding one asks for nothing.
    let is_of_block = |name: &&String| table.position(name).is_none() || names.find(name, "").is_ok();
    let exclude: Vec<String> = options.exclude.iter().filter(is_of_block).cloned().collect();
    let exclude = names.select(&exclude, "--exclude")?;
    let is_gene = |kind: &String| kind == "Gene Expression";
    let has_genes = block.feature_types.iter().any(is_gene);
    let usual = |at: usize| !has_genes || block.feature_types.get(at).is_some_and(is_gene);
    let label =
        |at: usize| options.label.as_ref().is_some_and(|label| label.eq_ignore_ascii_case(names.names[at]));
    let wanted = |&at: &usize| {
        !exclude[at] && !label(at) && if options.features.is_empty() { usual(at) } else { only[at] }
    };
    let features: Vec<Feature> =
        (0..names.names.len()).filter(wanted).map(|at| Feature::number(names.names[at])).collect();
    let count = if names.names.is_empty() { block.columns } else { features.len() };
    ensure!(
        count > 0,
        "the matrix `{}` has no columns to map; give each row at least one number",
        block.name
    );

    let kind = match (&table.origin, &block.sparsity) {
        (Origin::Distances, _) => "weights between the rows",
        (_, Some(_)) => "the sparse matrix",
        _ if block.vectors => "the vectors",
        _ => "the matrix",
    };
    let of_all = if count < block.columns { format!(" of {}", block.columns) } else { String::new() };
    let others = if table.other_blocks.is_empty() {
        String::new()
    } else {
        format!(" (--matrix {})", listed(&table.other_blocks, 6))
    };
    notes.push(match table.origin {
        Origin::Distances => format!("features: none; the input gives {kind}"),
        _ => format!("features: {}{of_all} in {kind} `{}`{others}", counted(count, "column"), block.name),
    });
    Ok(Inputs { block: Some(block.name.clone()), count, features })
}

fn other_roles(roles: &[(String, Role)], can_include: bool) -> Vec<String> {
    let mut by_role = BTreeMap::<Role, Vec<&str>>::new();
    roles.iter().for_each(|(name, role)| by_role.entry(*role).or_default().push(name));
    by_role.remove(&Role::Feature);
    let label = by_role.remove(&Role::Label).map(|names| format!("label: {} (--label)", names[0]));
    let groups: Vec<String> =
        by_role.iter().map(|(role, names)| format!("{} ({role})", listed(names, 6))).collect();
    let remedy = if can_include { " (--include)" } else { "" };
    label
        .into_iter()
        .chain((!groups.is_empty()).then(|| format!("not features: {}{remedy}", groups.join("; "))))
        .collect()
}
