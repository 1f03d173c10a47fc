//! What findings carry as data. The commands are strings to judge, and are never run.

use super::*;
use crate::files::PathSet;

#[test]
fn a_finding_lists_its_lost_files_only_if_they_are_all_that_it_loses() {
    let home = tempfile::tempdir().unwrap();
    let shop = home.path().join("shop");
    std::fs::create_dir_all(shop.join("src")).unwrap();
    let git = |line: &str| {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(line.split(' '));
        assert!(git.current_dir(&shop).output().unwrap().status.success(), "{line}");
    };
    ["init -b main", "commit --allow-empty -m 1", "commit --allow-empty -m 2", "tag same"].into_iter().for_each(git);
    std::fs::write(shop.join("a.db"), "rows").unwrap();
    std::fs::write(shop.join("src/a"), "work").unwrap();
    git("add src/a");
    std::fs::write(shop.join("src/a"), "more work").unwrap();
    let places = Places::new(&shop, home.path(), None);
    let secrets = PathSet::new([], &places.project, &places.home).unwrap();
    let site = Site { places, secrets, regenerable: Vec::new(), deletable: Vec::new() };
    let lost = |command: &str| {
        let findings = analyse(command, Dialect::Bash, &site, &Budget::full()).findings;
        let last = findings.last().unwrap();
        assert!(last.all_categories().has(Category::Destructive), "{command}");
        let name = |spot: &crate::files::Spot| {
            spot.spelled().strip_prefix(&site.places.project).unwrap().to_string_lossy().replace('\\', "/")
        };
        last.lost_files().map(|spots| spots.into_iter().map(name).collect::<Vec<_>>().join(" "))
    };
    for (command, expected) in [
        ("rm -r src a.db notes.txt", Some("src a.db")),
        ("find src -name '*.md' -delete", Some("src/**/*.md")),
        ("cd src && git clean -fd", Some("src")),
        ("git checkout main -- src/a src/b", Some("src/a src/b")),
        ("git -C src restore a", Some("src/a")),
        ("git restore '*.md'", Some("")),
        ("git reset --hard", Some("")),
        ("git reset --hard same", Some("")),
        ("git reset --hard HEAD~1", None),
        ("git fetch && git reset --hard same", None),
        ("git checkout -f -B main HEAD~1", None),
        ("git stash drop", None),
        ("ssh host rm -r src", None),
        ("docker volume rm a", None),
        ("chmod -R 000 src", None),
    ] {
        assert_eq!(lost(command).as_deref(), expected, "{command}");
    }
}
