//! The file that Pi's tools open for a path as the model spelled it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::normalize;

/// The absolute path that `edit`, `write`, `grep`, `find` and `ls` use. Links are not followed.
pub fn resolve_tool_path(spelled: &str, cwd: &Path, home: &Path) -> PathBuf {
    let spaced = spelled.replace(is_unicode_space, " ");
    let path = spaced.strip_prefix('@').unwrap_or(&spaced);
    let expanded = if path == "~" {
        home.to_owned()
    } else if let Some(rest) = path.strip_prefix("~/") {
        home.join(rest.trim_start_matches('/'))
    } else if let Some(url) = path.strip_prefix("file://") {
        file_url_path(url)
    } else {
        cwd.join(path)
    };
    normalize(&expanded)
}

/// The absolute path that `read` uses. For a missing file it tries the spellings that macOS gives screenshots.
pub fn resolve_read_path(spelled: &str, cwd: &Path, home: &Path) -> PathBuf {
    let path = resolve_tool_path(spelled, cwd, home);
    if path.exists() {
        return path;
    }
    let text = path.to_string_lossy();
    let narrow = ["AM", "PM", "am", "pm", "Am", "Pm", "aM", "pM"]
        .iter()
        .fold(text.to_string(), |text, half| text.replace(&format!(" {half}."), &format!("\u{202f}{half}.")));
    let decomposed: String = text.nfd().collect();
    let curly = |text: &str| text.replace('\'', "\u{2019}");
    let variants = [narrow, decomposed.clone(), curly(&text), curly(&decomposed)];
    variants.into_iter().map(PathBuf::from).find(|variant| variant.exists()).unwrap_or(path)
}

fn is_unicode_space(character: char) -> bool {
    matches!(character, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
}

/// What Node's `fileURLToPath` makes of the text after `file://`.
fn file_url_path(url: &str) -> PathBuf {
    let url = url.trim_end_matches(|character| character <= ' ').replace(['\t', '\n', '\r'], "").replace('\\', "/");
    let location = url.split(['?', '#']).next().unwrap_or_default();
    let path = location.find('/').map_or("/", |after_host| &location[after_host..]);
    percent_decode_str(path).decode_utf8_lossy().into_owned().into()
}
