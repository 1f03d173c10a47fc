//! The file that Pi's tools open for a path as the model spelled it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::{System, normalize, windows};

/// The absolute path that `edit`, `write`, `grep`, `find` and `ls` use. Links are not followed.
pub fn resolve_tool_path(spelled: &str, cwd: &Path, home: &Path) -> PathBuf {
    let spaced = spelled.replace(is_unicode_space, " ");
    let path = spaced.strip_prefix('@').unwrap_or(&spaced);
    if System::THIS == System::Windows {
        return on_windows(path, &cwd.to_string_lossy(), &home.to_string_lossy()).into();
    }
    let expanded = if path == "~" {
        home.to_owned()
    } else if let Some(rest) = path.strip_prefix("~/") {
        home.join(rest.trim_start_matches('/'))
    } else if let Some(url) = path.strip_prefix("file://") {
        file_url_parts(url).1.into()
    } else {
        cwd.join(path)
    };
    normalize(&expanded)
}

fn on_windows(path: &str, cwd: &str, home: &str) -> String {
    let expanded = if path == "~" || path.starts_with("~/") || path.starts_with(r"~\") {
        format!("{home}{}", &path[1..])
    } else if let Some((host, path)) = path.strip_prefix("file://").map(file_url_parts) {
        match &*host.to_ascii_lowercase() {
            "" | "localhost" => path[1..].replacen('|', ":", 1),
            drive if drive.ends_with([':', '|']) => format!("{}:{path}", &drive[..drive.len() - 1]),
            server => format!("//{server}{path}"),
        }
    } else {
        windows::from_shell(path).filter(|_| !path.contains('\\')).unwrap_or_else(|| path.to_owned())
    };
    windows::resolve(&expanded, cwd)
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

/// The host and the path that Node's `fileURLToPath` finds in the text after `file://`.
fn file_url_parts(url: &str) -> (String, String) {
    let url = url.trim_end_matches(|character| character <= ' ').replace(['\t', '\n', '\r'], "").replace('\\', "/");
    let location = url.split(['?', '#']).next().unwrap_or_default();
    let (host, path) = location.find('/').map_or((location, "/"), |after_host| location.split_at(after_host));
    (host.to_owned(), percent_decode_str(path).decode_utf8_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pi_on_windows_takes_homes_urls_and_git_bash_drives() {
        for (spelled, expected) in [
            (r"~\.ssh", r"C:\me\.ssh"),
            ("~/.ssh", r"C:\me\.ssh"),
            ("~", r"C:\me"),
            ("~a", r"D:\shop\~a"),
            ("/c/me/a", r"C:\me\a"),
            (r"/c/me\a", r"D:\c\me\a"),
            ("/tmp/a", r"D:\tmp\a"),
            ("file:///c:/a%20b", r"C:\a b"),
            ("file://localhost/C|/a", r"C:\a"),
            ("file://c:/a", r"C:\a"),
            ("file://nas/team/a", r"\\nas\team\a"),
        ] {
            assert_eq!(on_windows(spelled, r"D:\shop", r"C:\me"), expected, "{spelled}");
        }
    }
}
