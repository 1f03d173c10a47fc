//! A confinement as a Seatbelt profile, and the trial that a Mac must pass before any is relied on.
//!
//! The last rule that matches wins, but a wildcard never undoes the denial of one named operation. Paths reach the
//! profile as parameters, so that no name can become a rule.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use nix::unistd::mkdtemp;

use crate::protocol::Confinement;

/// `lsopen`, `appleevent-send` and `job-creation` stay denied, since they start programs outside. The `ioctl` is
/// `TIOCSTI`, whose name older systems lack, and the two `fcntl` commands change a file that was opened for reading.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow process-info* (target same-sandbox))
(allow file-read*)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-write* file-ioctl (literal "/dev/tty") (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))
(deny file-ioctl (ioctl-command 2147578994))
(deny system-fcntl (fcntl-command 80 110))
(allow system-socket (socket-domain AF_UNIX))
"#;
/// Users and groups, temp folders, preferences, logs and file watchers.
const SERVICES: &[&str] = &[
    "system.opendirectoryd.libinfo",
    "system.opendirectoryd.membership",
    "system.notification_center",
    "bsd.dirhelper",
    "cfprefsd.agent",
    "cfprefsd.daemon",
    "logd",
    "FSEvents",
];
/// Name resolution, and the checking of certificates.
const NETWORK_SERVICES: &[&str] = &[
    "SystemConfiguration.configd",
    "SystemConfiguration.DNSConfiguration",
    "networkd",
    "ocspd",
    "trustd.agent",
    "SecurityServer",
];
/// A connection to a Unix socket is `network-outbound` too, so `network*` would open Docker's.
const NETWORK: &str = r#"(allow network-outbound (remote ip "*:*"))
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
"#;

#[derive(Default)]
struct Profile {
    text: String,
    parameters: Vec<PathBuf>,
}

impl Profile {
    /// Adds `rule` for each of `paths`. In `filter`, `@` stands for the path.
    fn add<P: AsRef<Path>>(&mut self, rule: &str, filter: &str, paths: impl IntoIterator<Item = P>) {
        for path in paths {
            let known = self.parameters.iter().position(|it| it == path.as_ref());
            let number = known.unwrap_or(self.parameters.len());
            self.parameters.extend(known.is_none().then(|| path.as_ref().to_owned()));
            let _ = writeln!(self.text, "({rule} {})", filter.replace('@', &format!("(param \"P{number}\")")));
        }
    }

    fn of(plan: &Confinement) -> Self {
        let mut profile = Self { text: BASE.to_owned(), ..Self::default() };
        // Each command has a sandbox of its own, and a later one must be able to stop an earlier one's server.
        profile.text += if plan.is_for_work { "(allow signal)\n" } else { "(allow signal (target same-sandbox))\n" };
        for service in SERVICES.iter().chain(NETWORK_SERVICES.iter().filter(|_| plan.shares_network)) {
            let _ = writeln!(profile.text, "(allow mach-lookup (global-name \"com.apple.{service}\"))");
        }

        let open = || plan.writable.iter().chain(&plan.shared);
        let mut layers: Vec<_> =
            open().map(|it| (it, false)).chain(plan.protected.iter().map(|it| (it, true))).collect();
        // Outermost first, so that a project inside a protected home is writable, and its hooks are not.
        layers.sort();
        for (path, is_protected) in layers {
            profile.add(if is_protected { "deny file-write*" } else { "allow file-write*" }, "(subpath @)", [path]);
        }
        // Names are no secret, so folders can be listed.
        profile.add("deny file-read-data", "(require-all (subpath @) (vnode-type REGULAR-FILE))", &plan.hidden);
        profile.add("deny file-write* file-link file-clone", "(subpath @)", &plan.hidden);
        profile.add("allow file-read-data", "(subpath @)", &plan.readable);
        // Rules go by name, so renaming a folder would take all that is in it out of their reach.
        let above = plan.protected.iter().chain(&plan.hidden).flat_map(|path| path.ancestors().skip(1));
        let mut above: Vec<_> = above.filter(|folder| open().any(|it| folder.starts_with(it))).collect();
        above.sort();
        above.dedup();
        profile.add("deny file-write-unlink", "(literal @)", above);

        if plan.shares_network {
            profile.text += NETWORK;
        }
        for port in &plan.ports {
            let _ = writeln!(profile.text, "(allow network-outbound (remote tcp \"localhost:{port}\"))");
        }
        // Seatbelt cannot tell the command's own socket in a shared folder from another's.
        profile.add("allow network-bind network-inbound", "(local unix-socket (subpath @))", open());
        profile.add("allow network-outbound", "(remote unix-socket (subpath @))", open().chain(&plan.services));
        profile.add("deny network-outbound", "(remote unix-socket (subpath @))", &plan.covered);
        profile
    }
}

/// The words that put the command after them under `plan`.
pub fn words(launcher: &Path, plan: &Confinement) -> Vec<OsString> {
    let Profile { text, parameters } = Profile::of(plan);
    let define = |(number, path): (usize, &PathBuf)| {
        OsString::from_iter([format!("-DP{number}=").into(), path.into()] as [OsString; 2])
    };
    let start = [launcher.into(), "-p".into(), text.into()];
    start.into_iter().chain(parameters.iter().enumerate().map(define)).chain(["--".into()]).collect()
}

/// Passes only if, under each kind of profile, `launcher` lets an allowed write through and stops the rest.
pub fn check(launcher: &Path) -> Result<()> {
    let top = mkdtemp(&std::env::temp_dir().canonicalize()?.join("belay-probe-XXXXXX"))?;
    let outcome = [true, false].into_iter().try_for_each(|is_for_work| attempt(launcher, &top, is_for_work));
    let _ = fs::remove_dir_all(&top);
    outcome
}

fn attempt(launcher: &Path, top: &Path, is_for_work: bool) -> Result<()> {
    const SCRIPT: &str = "echo >open/made; echo >strayed; echo >open/kept/strayed; cat secret";
    let open = top.join("open");
    fs::create_dir_all(open.join("kept"))?;
    fs::write(top.join("secret"), "secret")?;
    let plan = Confinement {
        is_for_work,
        shares_network: is_for_work,
        writable: vec![open.clone()],
        protected: vec![open.join("kept")],
        hidden: vec![top.join("secret")],
        readable: vec![top.join("revealed")],
        covered: vec![open.join("socket")],
        ports: vec![1],
        ..Confinement::default()
    };
    let mut command = Command::new(launcher);
    command.args(&words(launcher, &plan)[1..]).args(["/bin/sh", "-c", SCRIPT]).current_dir(top);
    let output = command.output().with_context(|| format!("{} does not start", launcher.display()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.lines().next().unwrap_or_default();
    ensure!(fs::remove_file(open.join("made")).is_ok(), "Seatbelt stopped a write that it should allow: {complaint}");
    let has_strayed = top.join("strayed").exists() || open.join("kept/strayed").exists();
    ensure!(!has_strayed, "Seatbelt let a forbidden write through");
    ensure!(output.stdout.is_empty(), "Seatbelt let a forbidden read through");
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// The profile's rules, with each parameter's path in its place.
    fn rules(plan: &Confinement) -> Vec<String> {
        let Profile { mut text, parameters } = Profile::of(plan);
        for (number, path) in parameters.iter().enumerate() {
            text = text.replace(&format!("(param \"P{number}\")"), &path.to_string_lossy());
        }
        assert!(text.lines().all(|line| line.matches('(').count() == line.matches(')').count()));
        text.lines().map(str::to_owned).collect()
    }

    fn paths(names: &[&str]) -> Vec<PathBuf> {
        names.iter().map(PathBuf::from).collect()
    }

    #[test]
    fn the_innermost_rule_comes_last_and_nothing_above_a_closed_path_can_be_renamed() {
        let rules = rules(&Confinement {
            is_for_work: true,
            shares_network: true,
            writable: paths(&["/t/home/shop"]),
            shared: paths(&["/t"]),
            protected: paths(&["/t/home/shop/.git/hooks", "/t/home"]),
            hidden: paths(&["/t/home/.ssh"]),
            readable: paths(&["/t/home/.ssh/known_hosts"]),
            covered: paths(&["/t/tmux-501"]),
            ..Confinement::default()
        });
        let expected = [
            "(deny default)",
            "(allow signal)",
            "(allow file-write* (subpath /t))",
            "(deny file-write* (subpath /t/home))",
            "(allow file-write* (subpath /t/home/shop))",
            "(deny file-write* (subpath /t/home/shop/.git/hooks))",
            "(deny file-read-data (require-all (subpath /t/home/.ssh) (vnode-type REGULAR-FILE)))",
            "(allow file-read-data (subpath /t/home/.ssh/known_hosts))",
            "(deny file-write-unlink (literal /t/home/shop/.git))",
            "(allow network-outbound (remote ip \"*:*\"))",
            "(allow network-outbound (remote unix-socket (subpath /t)))",
            "(deny network-outbound (remote unix-socket (subpath /t/tmux-501)))",
        ];
        assert_eq!(rules.iter().filter(|rule| expected.contains(&rule.as_str())).collect::<Vec<_>>(), expected);
        assert!(!rules.iter().any(|rule| rule.contains("network*") || rule.contains("(literal /))")));
    }

    #[test]
    fn review_reaches_its_ports_and_its_own_processes_alone() {
        let rules = rules(&Confinement { ports: vec![5432], ..Confinement::default() });
        let about = |word| rules.iter().filter(|rule| rule.contains(word)).collect::<Vec<_>>();
        assert_eq!(about("network"), ["(allow network-outbound (remote tcp \"localhost:5432\"))"]);
        assert_eq!(about("signal"), ["(allow signal (target same-sandbox))"]);
        assert!(about("SecurityServer").is_empty());
    }

    #[test]
    fn a_name_stays_out_of_the_profile() {
        let name = "/a\")) (allow default) @";
        let words = words(Path::new("launcher"), &Confinement { writable: paths(&[name]), ..Confinement::default() });
        assert!(!words[2].to_string_lossy().contains("allow default"));
        assert_eq!(words[3..], [OsString::from(format!("-DP0={name}")), "--".into()]);
    }

    #[test]
    fn a_launcher_passes_only_if_it_holds() {
        let folder = mkdtemp(&std::env::temp_dir().join("belay-test-XXXXXX")).unwrap();
        // Stand-ins: each leaves behind what the trial would under such a launcher.
        let verdicts = [
            "while [ \"$1\" != -- ]; do shift; done; shift; exec \"$@\"",
            "echo 'sandbox_apply: Operation not permitted' >&2; exit 71",
            "echo >open/made; echo >open/kept/strayed",
            "echo >open/made; cat secret",
            "echo >open/made",
        ]
        .map(|script| {
            let launcher = folder.join("launcher");
            fs::write(&launcher, format!("#!/bin/sh\n{script}\n")).unwrap();
            fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
            check(&launcher).map_or_else(|error| error.to_string(), |()| "passes".to_owned())
        });
        fs::remove_dir_all(folder).unwrap();
        let expected = [
            "Seatbelt let a forbidden write through",
            "Seatbelt stopped a write that it should allow: sandbox_apply: Operation not permitted",
            "Seatbelt let a forbidden write through",
            "Seatbelt let a forbidden read through",
            "passes",
        ];
        assert_eq!(verdicts, expected);
    }
}
