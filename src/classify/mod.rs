//! From one simple command to its categories and its effects on files.
//!
//! Most of this is data: `tools/` has one file of tables for each family of programs, in the notation of [`table`].

mod args;
pub mod branches;
mod category;
mod disposable;
mod effects;
mod finding;
mod http;
mod identity;
mod inline;
mod irreplaceable;
mod leak;
mod loss;
mod manifest;
mod output;
mod site;
mod sql;
mod table;
mod tasks;
#[cfg(test)]
mod tests;
mod tools;
mod verbs;

use std::rc::Rc;

pub use category::{Categories, Category};
pub use effects::Access;
pub use finding::{Finding, Touch};
pub use identity::{Identity, identity};
pub use loss::{is_own_log, is_replaceable, is_run_record};
pub use output::{shown_lines, writes_typed_text};
pub use site::{Places, Site};
pub use table::{Pattern, program_name};

use crate::budget::Budget;
use crate::shell::{self, Command, Dialect, Sequel, Span, Stream, Visitor};

/// What a command line would do.
#[derive(Debug, Default)]
pub struct Analysis {
    /// Every simple command in it, wrappers before what they wrap.
    pub findings: Vec<Finding>,
    /// The parts that could not be read, each with the rest of a sentence that starts with "it".
    pub unreadable: Vec<(Span, &'static str)>,
}

/// Analyses `text`. If `budget` runs out, the result holds what was found until then.
pub fn analyse(text: &str, dialect: Dialect, site: &Site, budget: &Budget) -> Analysis {
    let mut classifier = Classifier { site, budget, analysis: Analysis::default(), written: Default::default() };
    if text.len() > crate::budget::MAX_COMMAND_BYTES {
        budget.exceed(crate::budget::Limit::Size);
    } else {
        shell::walk(text, dialect, site.places.start(), budget, &mut classifier);
    }
    classifier.analysis.unreadable.extend(budget.exceeded().map(|limit| (0..text.len(), limit.why())));
    classifier.analysis
}

/// Whether the tables have a program of this name.
pub fn knows(program: &str) -> bool {
    table::find(program).is_some()
}

/// Builds the tables and the parser's, so that the first command does not wait for them.
pub fn prepare() {
    table::find("");
    shell::parse("true".to_owned(), Dialect::Bash, 0, &Budget::full());
}

struct Classifier<'a> {
    site: &'a Site,
    budget: &'a Budget,
    analysis: Analysis,
    written: effects::WrittenFiles,
}

impl Visitor for Classifier<'_> {
    fn command(&mut self, command: Rc<Command>) -> Sequel {
        let earlier = &self.analysis.findings;
        let mut effects = effects::Effects::new(self.site, self.budget, &command, earlier, &self.written);
        table::classify(&command, &mut effects);

        let (finding, sequel) = Finding::conclude(Rc::clone(&command), effects);
        if let Stream::Text(text) = &sequel.prints {
            let files = finding.touches.iter().filter(|touch| touch.access.redirects()).flat_map(|touch| &touch.real);
            self.written.extend(files.map(|file| (file.spelled(), text.clone())));
        }
        self.analysis.findings.push(finding);
        sequel
    }

    fn unreadable(&mut self, span: Span, why: &'static str) {
        self.analysis.unreadable.push((span, why));
    }
}
