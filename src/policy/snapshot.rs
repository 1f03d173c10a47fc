//! The policy as its files stood at one moment.

use std::path::PathBuf;

use super::document::Document;
use super::layers::{Layer, Setup};
use super::rulebook::Rulebook;
use super::{Action, Ground, Profile, Setting, consent};
use crate::files::Stamp;

/// Settings that the two judgements of an untrusted project already take into account.
const JUDGED_TWICE: &[&str] = &["commandPolicy.", "filePolicy.", "preset", "project."];

/// Everything that was read from disk.
#[derive(Debug)]
pub struct Snapshot {
    /// The policy in force.
    pub rulebook: Rulebook,
    /// The policy with the repository's layers, while the user has not trusted them. It can only tighten.
    pub untrusted_rulebook: Option<Rulebook>,
    /// The layers that were loaded, in order.
    pub layers: Vec<Layer>,
    /// Whether the project is trusted, or `None` if nobody has said.
    pub trusted: Option<bool>,
    /// The keys that were approved for good in this project.
    pub approvals: Vec<String>,
    /// Why a policy file was refused, for each one that was.
    pub errors: Vec<String>,
    /// What else the user should hear of.
    pub warnings: Vec<String>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    may_be_stale: bool,
}

impl Snapshot {
    pub(super) fn read(setup: &Setup) -> Self {
        // Stamps come first, so that a change during the reading is seen by the next call.
        let files = setup
            .layers
            .iter()
            .map(|layer| layer.file.clone())
            .chain([consent::file(setup), consent::pi_trust_file(setup)]);
        let stamps: Vec<_> = files.map(|file| (file.clone(), Stamp::of(&file))).collect();
        let may_be_stale = stamps.iter().flat_map(|(_, stamp)| stamp).any(Stamp::is_fresh);

        let (mut errors, mut warnings) = (Vec::new(), Vec::new());
        let consent = consent::read(setup).unwrap_or_else(|error| {
            warnings.push(format!("{error:#}. Until it is mended, nothing in it counts."));
            consent::Project::default()
        });
        let trusted = setup.trusted.or(consent.trusted).or_else(|| consent::trusted_in_pi(setup));

        let mut documents = Vec::new();
        for layer in &setup.layers {
            documents.extend(Document::read(layer, &setup.places.home).unwrap_or_else(|error| {
                errors.push(format!("{error:#}"));
                None
            }));
        }
        let (whole, documents) = compile(documents.iter(), setup, &mut errors);
        warnings.extend(documents.iter().flat_map(|document| document.warnings.clone()));
        let layers = documents.iter().map(|document| document.layer.clone()).collect();

        let (rulebook, untrusted_rulebook) =
            if trusted != Some(true) && documents.iter().any(|it| it.layer.needs_consent()) {
                let own = documents.into_iter().filter(|document| !document.layer.needs_consent());
                let mut own = compile(own, setup, &mut Vec::new()).0;
                own.settings.0.extend(whole.settings.tightened());
                (own, Some(whole))
            } else {
                (whole, None)
            };
        let approvals = consent.approvals;
        Self { rulebook, untrusted_rulebook, layers, trusted, approvals, errors, warnings, stamps, may_be_stale }
    }

    /// What the user should hear about the policy's files.
    pub fn notices(&self) -> Vec<String> {
        let errors =
            self.errors.iter().map(|error| format!("{error}\nUntil that file is mended, only reads run unasked."));
        let ignored = self.untrusted_settings().map(|(key, _)| key.as_str());
        // The model is asked for these all the same.
        let ignored = ignored.filter(|key| *key != "validationCommands");
        let ignored: Vec<&str> =
            ignored.filter(|key| !JUDGED_TWICE.iter().any(|start| key.starts_with(start))).collect();
        let ignored = (!ignored.is_empty()).then(|| {
            format!(
                "This project is not trusted, so its policy cannot set {}. Run /belay trust, or pi --approve.",
                ignored.join(", ")
            )
        });
        errors.chain(self.warnings.iter().cloned()).chain(ignored).collect()
    }

    /// The values that an untrusted project's files would change.
    pub fn untrusted_settings(&self) -> impl Iterator<Item = (&String, &Setting)> {
        let all = self.untrusted_rulebook.iter().flat_map(|whole| &whole.settings.0);
        all.filter(|(key, setting)| setting.value != *self.rulebook.settings.get(key))
    }

    /// The profiles in force in the working directory.
    pub fn profiles(&self) -> impl Iterator<Item = &'static Profile> {
        Profile::all().iter().filter(|profile| self.rulebook.is_in_force(profile, &self.rulebook.site.places.cwd))
    }

    /// The rules that can take effect in the working directory.
    pub fn rules(&self) -> Vec<&Ground> {
        let profiles: Vec<_> = self.profiles().collect();
        let tightening = self
            .untrusted_rulebook
            .iter()
            .flat_map(|whole| &whole.rules)
            .filter(|rule| rule.ground.action > Action::Allow);
        let rules =
            self.rulebook.rules.iter().chain(tightening).filter(|rule| rule.enabled && rule.is_for_any_of(&profiles));
        let mut seen = std::collections::HashSet::new();
        rules.map(|rule| &rule.ground).filter(|ground| seen.insert((&ground.rule, &ground.source))).collect()
    }

    pub(super) fn is_current(&self) -> bool {
        !self.may_be_stale && self.stamps.iter().all(|(file, stamp)| Stamp::of(file) == *stamp)
    }
}

/// Adds the documents one by one, leaving out whole any that does not compile. Gives those that did.
fn compile<'a>(
    documents: impl Iterator<Item = &'a Document>,
    setup: &Setup,
    errors: &mut Vec<String>,
) -> (Rulebook, Vec<&'a Document>) {
    let (mut rulebook, mut good) = (None, Vec::new());
    for document in documents {
        good.push(document);
        match Rulebook::compile(&good, setup) {
            Ok(compiled) => rulebook = Some(compiled),
            Err(error) => {
                good.pop();
                errors.push(format!("{error:#}"));
            }
        }
    }
    (rulebook.unwrap_or_else(|| Rulebook::compile(&[], setup).expect("the defaults compile")), good)
}
