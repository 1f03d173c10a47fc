//! The policy's arguments and results as JavaScript objects.

use std::time::{Duration, UNIX_EPOCH};

use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use serde_json::Value;

use crate::classify::{Categories, Category};
use crate::policy::{self, Action, Profile, Snapshot};

/// What to load a policy for.
#[napi(object, object_to_js = false)]
pub struct PolicyOptions {
    /// The working directory.
    pub cwd: String,
    /// The user's home.
    pub home: Option<String>,
    /// Pi's own folder.
    pub agent_dir: Option<String>,
    /// A last layer that needs no consent.
    pub policy_file: Option<String>,
    /// The text of a layer that comes just before that file.
    pub policy_text: Option<String>,
    /// The host's word on whether the project is trusted.
    pub trusted: Option<bool>,
    /// Whether a file must be read before it is edited.
    pub tracks_reads: Option<bool>,
    /// For a subagent, its parent's working directory, whose layers apply.
    pub parent_cwd: Option<String>,
}

impl From<PolicyOptions> for policy::Options {
    fn from(options: PolicyOptions) -> Self {
        Self {
            cwd: options.cwd.into(),
            home: options.home.map(Into::into),
            agent_dir: options.agent_dir.map(Into::into),
            policy_file: options.policy_file.map(Into::into),
            policy_text: options.policy_text,
            trusted: options.trusted,
            tracks_reads: options.tracks_reads.unwrap_or(false),
            parent_cwd: options.parent_cwd.map(Into::into),
        }
    }
}

/// The parts of a tool call that a policy looks at.
#[napi(object, object_to_js = false)]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// Its `command` argument.
    pub command: Option<String>,
    /// Its `path` argument.
    pub path: Option<String>,
    /// Its `glob` argument.
    pub glob: Option<String>,
    /// A long `command`, as UTF-8 in pieces, in the place of that field.
    pub command_pieces: Option<Vec<Buffer>>,
    /// Whether `command` is only the start of one that is past the size limit.
    pub is_too_long: Option<bool>,
    /// Whether a checkpoint holds all that it would lose.
    pub is_held: Option<bool>,
}

impl From<Call> for policy::Call {
    fn from(Call { tool, command, path, glob, command_pieces, is_too_long, is_held }: Call) -> Self {
        let joined = command_pieces.map(|pieces| pieces.iter().map(|piece| String::from_utf8_lossy(piece)).collect());
        let command = joined.or(command);
        Self {
            tool,
            command,
            path,
            glob,
            is_too_long: is_too_long.unwrap_or(false),
            explain: false,
            is_held: is_held.unwrap_or(false),
        }
    }
}

/// A call that has run.
#[napi(object, object_to_js = false)]
pub struct Finished {
    /// The call.
    pub call: Call,
    /// When it began, in milliseconds since 1970.
    pub began: i64,
    /// When it ended.
    pub ended: i64,
    /// Whether it succeeded.
    pub succeeded: bool,
    /// The first line of a file or an output that it showed, from 1.
    pub first_line: u32,
    /// The first line after that one which it left out.
    pub next_line: Option<u32>,
}

impl From<Finished> for policy::Finished {
    fn from(Finished { call, began, ended, succeeded, first_line, next_line }: Finished) -> Self {
        let time = |millis: i64| UNIX_EPOCH + Duration::from_millis(millis.clamp(1000, 1 << 46).unsigned_abs());
        let lines = first_line as usize..next_line.map_or(usize::MAX, |line| line as usize);
        Self { call: call.into(), time: time(began)..time(ended), succeeded, lines }
    }
}

/// The public result of judging a call.
#[napi(object, object_from_js = false)]
pub struct Verdict {
    /// What happens to the call.
    #[napi(ts_type = "'allow' | 'ask' | 'block'")]
    pub action: &'static str,
    /// Its categories.
    pub categories: Vec<&'static str>,
    /// The files that it is seen to write.
    pub writes: Vec<String>,
    /// The secret files that it is seen to read.
    pub secrets: Vec<String>,
    /// Whether part of what it would run cannot be known.
    pub opaque: bool,
    /// What the rules that warn have to say.
    pub warnings: Vec<String>,
    /// Why.
    pub reason: String,
}

fn names(categories: Categories) -> Vec<&'static str> {
    categories.iter().map(Category::name).collect()
}

impl From<policy::Ruling> for Verdict {
    fn from(ruling: policy::Ruling) -> Self {
        Self {
            action: ruling.action().name(),
            categories: names(ruling.categories),
            opaque: ruling.opaque,
            warnings: ruling.with_action(Action::Warn).map(policy::Decision::sentence).collect(),
            reason: ruling.reason(),
            writes: ruling.writes,
            secrets: ruling.secrets,
        }
    }
}

/// A setting or a rule.
#[napi(object, object_from_js = false)]
pub struct Ground {
    /// What it does with a call.
    #[napi(ts_type = "'allow' | 'warn' | 'ask' | 'block'")]
    pub action: &'static str,
    /// The setting's key, or the rule's id.
    pub rule: String,
    /// `file:line`, or the name of a built-in source.
    pub source: String,
}

impl From<&policy::Ground> for Ground {
    fn from(ground: &policy::Ground) -> Self {
        Self { action: ground.action.name(), rule: ground.rule.clone(), source: ground.source.clone() }
    }
}

/// One reason for the verdict's action.
#[napi(object, object_from_js = false)]
pub struct Objection {
    /// What the call does, as a sentence.
    pub what: String,
    /// The setting or the rule.
    pub ground: Ground,
    /// The start and the end of the offending part, as indexes into the JavaScript string.
    pub span: Option<Vec<u32>>,
    /// What a remembered yes would cover.
    pub key: Option<String>,
    /// Whether a yes may be remembered beyond the session.
    pub may_last: bool,
}

/// One simple command that the call would run.
#[napi(object, object_from_js = false)]
pub struct FoundCommand {
    /// The command as it would run.
    pub text: String,
    /// Its name and first arguments, unquoted.
    pub first_words: Vec<String>,
    /// Its categories. A wrapper has none.
    pub categories: Vec<&'static str>,
    /// The index of the command that runs it.
    pub parent: Option<u32>,
    /// What decided about it.
    pub decided_by: Option<Ground>,
}

/// A verdict with what lies behind it.
#[napi(object, object_from_js = false)]
pub struct Ruling {
    /// The verdict.
    pub verdict: Verdict,
    /// Why it asks or blocks.
    pub objections: Vec<Objection>,
    /// Every command that was found, from `explain`.
    pub commands: Vec<FoundCommand>,
    /// The milder action that it would get if the project were trusted.
    #[napi(ts_type = "'allow' | 'ask'")]
    pub if_trusted: Option<&'static str>,
    /// Whether there is something to say about the policy's files.
    pub has_notices: bool,
    /// Whether it loses files, and nothing else, so that a checkpoint may hold them.
    pub may_be_held: bool,
}

impl Ruling {
    pub(super) fn new(ruling: policy::Ruling, call: &policy::Call) -> Self {
        let text = call.command.as_deref().unwrap_or_default();
        let index = |byte: usize| text.get(..byte).map_or(0, |before| before.encode_utf16().count() as u32);
        let objection = |decision: &policy::Decision| Objection {
            what: decision.what.clone(),
            ground: (&decision.ground).into(),
            span: decision.span.as_ref().map(|span| vec![index(span.start), index(span.end)]),
            key: decision.identity.as_ref().map(|identity| identity.text.clone()),
            may_last: decision.identity.as_ref().is_some_and(|identity| identity.is_exact),
        };
        let command = |judged: &policy::Judged| FoundCommand {
            text: judged.text.clone(),
            first_words: judged.first_words.clone(),
            categories: names(judged.categories),
            parent: judged.parent.map(|parent| parent as u32),
            decided_by: judged.ground.as_ref().map(Ground::from),
        };
        Self {
            objections: ruling.with_action(ruling.action()).map(objection).collect(),
            commands: ruling.commands.iter().map(command).collect(),
            if_trusted: ruling.if_trusted.map(Action::name),
            may_be_held: ruling.losses.as_ref().is_some_and(|losses| !losses.is_empty()),
            has_notices: ruling.has_notices,
            verdict: ruling.into(),
        }
    }
}

/// One merged value.
#[napi(object, object_from_js = false)]
pub struct Setting {
    /// Its dotted key.
    pub key: String,
    /// The value.
    #[napi(ts_type = "unknown")]
    pub value: Value,
    /// `file:line`, or the name of a built-in source.
    pub source: String,
}

/// A policy file that was loaded.
#[napi(object, object_from_js = false)]
pub struct Layer {
    /// `global`, `workspace`, `project`, `task` or `explicit`.
    pub scope: &'static str,
    /// Its path.
    pub file: String,
    /// Whether it can only tighten, for want of the user's consent.
    pub only_tightens: bool,
}

/// The little of the policy that every feature asks for, many times a turn.
#[napi(object, object_from_js = false)]
pub struct InForce {
    /// The values in force as JSON pairs of dotted key and value. One text crosses faster than many objects.
    pub settings_json: String,
    /// Whether the project is trusted. Absent if nobody has said.
    pub trusted: Option<bool>,
    /// What is wrong with the policy's files.
    pub notices: Vec<String>,
}

impl InForce {
    pub(super) fn new(snapshot: &Snapshot) -> anyhow::Result<Self> {
        let pairs: Vec<_> = snapshot.rulebook.settings.0.iter().map(|(key, setting)| (key, &setting.value)).collect();
        let settings_json = serde_json::to_string(&pairs)?;
        Ok(Self { settings_json, trusted: snapshot.trusted, notices: snapshot.notices() })
    }
}

/// The policy as it stands.
#[napi(object, object_from_js = false)]
pub struct Description {
    /// The files that were loaded, in order.
    pub layers: Vec<Layer>,
    /// Whether the project is trusted. Absent if nobody has said.
    pub trusted: Option<bool>,
    /// The profiles in force in the working directory.
    pub profiles: Vec<String>,
    /// The values in force.
    pub settings: Vec<Setting>,
    /// The values that an untrusted project's files set. They count only where they tighten.
    pub untrusted_settings: Vec<Setting>,
    /// The enabled rules, but for those of profiles that are not in force.
    pub rules: Vec<Ground>,
    /// The keys that were approved for good.
    pub project_approvals: Vec<String>,
    /// The keys that were approved for this session.
    pub session_approvals: Vec<String>,
    /// What is wrong with the policy's files.
    pub notices: Vec<String>,
}

impl Description {
    pub(super) fn new(snapshot: &Snapshot, session_approvals: Vec<String>) -> Self {
        let setting = |(key, setting): (&String, &policy::Setting)| Setting {
            key: key.clone(),
            value: setting.value.clone(),
            source: setting.source.clone(),
        };
        let layer = |layer: &policy::Layer| Layer {
            scope: layer.scope,
            file: layer.file.to_string_lossy().into_owned(),
            only_tightens: layer.needs_consent() && snapshot.untrusted_rulebook.is_some(),
        };
        Self {
            layers: snapshot.layers.iter().map(layer).collect(),
            trusted: snapshot.trusted,
            profiles: snapshot.profiles().map(|profile: &Profile| profile.profile.clone()).collect(),
            settings: snapshot.rulebook.settings.0.iter().map(setting).collect(),
            untrusted_settings: snapshot.untrusted_settings().map(setting).collect(),
            rules: snapshot.rules().into_iter().map(Ground::from).collect(),
            project_approvals: snapshot.approvals.clone(),
            session_approvals,
            notices: snapshot.notices(),
        }
    }
}
