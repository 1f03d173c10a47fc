//! What must hold of every table. The examples are strings to judge, and are never run.

use super::*;
use crate::budget::Budget;
use crate::classify::{Finding, Places, Site, analyse};
use crate::files::PathSet;

#[test]
fn no_program_has_two_entries() {
    let mut seen = std::collections::HashSet::new();
    let names = ENTRIES.iter().flat_map(|entry| entry.tool.names.split_whitespace());
    assert_eq!(names.filter(|name| !seen.insert(*name)).collect::<Vec<_>>(), Vec::<&str>::new());
}

#[test]
fn every_option_that_names_a_file_or_a_command_takes_a_value() {
    for Entry { tool, .. } in ENTRIES.iter() {
        for option in [tool.reads, tool.writes, tool.runs].iter().flat_map(|options| options.split_whitespace()) {
            assert!(tool.syntax.values.split_whitespace().any(|value| value == option), "{} {option}", tool.names);
        }
    }
}

#[test]
fn every_harmful_row_decides_its_example() {
    let home = std::env::temp_dir().join("belay-no-such-home");
    let places = Places::new(&home.join("shop"), &home, None);
    let secrets = PathSet::new([], &places.project, &places.home).unwrap();
    let site = Site { places, secrets, regenerable: Vec::new(), deletable: Vec::new() };
    let is_hit = |row: &Row| {
        let is_by_row = |finding: &Finding| {
            let program = program_name(&finding.command);
            let found = entry_of(&finding.command, &program)
                .and_then(|entry| entry.row_for(&Args::parse(&finding.command, &program, entry.tool.syntax)));
            found.is_some_and(|(found, _)| std::ptr::eq(found, row))
                && row.categories.iter().all(|category| finding.categories.has(category))
        };
        [Dialect::Bash, Dialect::PowerShell].into_iter().any(|dialect| {
            let budget = Budget::lasting(std::time::Duration::from_secs(60));
            analyse(row.example, dialect, &site, &budget).findings.iter().any(is_by_row)
        })
    };
    let rows = ENTRIES.iter().flat_map(|entry| entry.tool.rows);
    let harmful: Vec<_> = rows.filter(|row| row.categories.is_harmful()).collect();
    assert!(harmful.len() > 250);
    let missed: Vec<_> = harmful.into_iter().filter(|row| !is_hit(row)).map(|row| (row.pattern, row.example)).collect();
    assert_eq!(missed, []);
}
