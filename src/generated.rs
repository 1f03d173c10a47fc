//! Keeps `extension/generated.ts` in step with the JSON that the addon gives. Set `BELAY_GENERATE=1` to write it.

use ts_rs::{Config, TS};

use crate::{checkpoint, verify};

#[test]
fn the_typescript_types_are_up_to_date() {
    macro_rules! declarations {
        ($($name:ty),*) => { [$(format!("{}export {}\n", <$name>::docs().unwrap_or_default(), <$name>::decl(&Config::new()))),*] };
    }
    use checkpoint::log::*;
    use verify::json::*;
    #[rustfmt::skip]
    let declarations = declarations![
        Suite, Check, Outcome, Counts, Target, Run, Change, Test, Revision, Event, Validation, Standing, File, Latest,
        Weakening, Account, Candidate,
        FileChange, LoggedFile, RefusedCall, GitNote, PromptLog, Why, RestoredFile, LeftFile, Outline, RestoreLog
    ];
    let text = format!("// Generated from the addon's types by src/generated.rs.\n\n{}", declarations.join("\n"));
    let text: String = text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/extension/generated.ts");
    if std::env::var_os("BELAY_GENERATE").is_some() {
        std::fs::write(file, &text).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == text, "Run: BELAY_GENERATE=1 cargo test --lib generated");
}
