//! System administration.

use super::prelude::*;

pub const ERASES_DISK: &str = "erases a disk or a partition";
pub const REPARTITIONS: &str = "rewrites a partition table";
pub const DELETES_VOLUME: &str = "deletes a storage volume with its data";
pub const STOPS_MACHINE: &str = "shuts the machine down or restarts it";
pub const FLUSHES_FIREWALL: &str = "drops the firewall's rules";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("uname whoami id groups who w users last uptime arch nproc free vmstat iostat mpstat ps pgrep pidof pstree top htop
          lsof lsblk blkid findmnt lscpu lsmem lsusb lspci lsmod netstat printenv locale getconf getent which whereis where
          logname tty lsb_release sw_vers ldd pvs vgs lvs nvidia-smi pbpaste", &[read("")]),
    tool("date gdate", &[other("-s|--set"), read("+*"), read("$"), read("-j"), other("")]).values("-d -r -f -v --date").attached("-I"),
    tool("hostname mount ifconfig", &[read("$ !-a"), other("")]),
    tool("ss", &[other("-K|--kill"), read("")]),
    tool("dmesg", &[destructive("-c|-C|--clear", "erases the kernel's log"), read("")]),
    tool("journalctl", &[destructive("--vacuum-time|--vacuum-size|--vacuum-files", "deletes system logs"), other("--rotate|--flush"), read("")]),
    tool("sysctl", &[other("-w|-p|--write|--system"), other(".. *=*"), read("")]),
    tool("ip", &[
        destructive("* flush", "drops the machine's network settings"),
        other("netns exec").wrapping_after(1),
        read("* $"), read("* show|list|ls|get"),
    ]).single_dash(),
    tool("systemctl", &[
        destructive("poweroff|reboot|halt|kexec|rescue|emergency", STOPS_MACHINE),
        read("status|show|cat|list-*|is-*"), read("$"),
    ]).values("-H -M -t -p -n --type --state --property"),
    tool("service", &[read("* status"), read("--status-all")]),
    tool("shutdown", &[other("-c|-k"), hook("", shutdown)]),
    tool("reboot halt poweroff", &[destructive("", STOPS_MACHINE)]),
    tool("init telinit", &[destructive("0|1|6", STOPS_MACHINE)]),
    tool("kill", &[read("-l|-0"), other("").then(kill)]),
    tool("killall5", &[destructive("", "kills every process")]),
    tool("pkill killall", &[destructive("-u|-U|--user $", "kills every process of a user"), other("")]).values("-u -U --user"),
    tool("crontab", &[
        read("-l"),
        destructive("-r", "deletes the user's whole crontab"),
        destructive("", "replaces the user's whole crontab"),
    ]).values("-u"),
    tool("userdel deluser groupdel delgroup", &[destructive("", "deletes an account")]),
    tool("mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard", &[destructive("", ERASES_DISK)]),
    tool("wipefs", &[other("-n|--no-act"), destructive("-a|--all|-o|--offset", ERASES_DISK), read("")]),
    tool("fdisk sfdisk gdisk cfdisk", &[read("-l|--list|--dump"), destructive("", REPARTITIONS)]),
    tool("sgdisk", &[read("-p|--print !-Z|-z|-o|-d|-n|--zap-all"), destructive("", REPARTITIONS)]),
    tool("parted", &[destructive(".. mklabel|mktable|mkpart|rm|resizepart", REPARTITIONS), read("-l|--list"), read(".. print")]),
    tool("badblocks", &[destructive("-w", ERASES_DISK)]),
    tool("hdparm", &[destructive("--security-erase|--security-erase-enhanced|--trim-sector-ranges", ERASES_DISK)]),
    tool("nvme", &[destructive("format|sanitize|delete-ns", ERASES_DISK)]),
    tool("diskutil", &[destructive(".. erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat|delete*", ERASES_DISK), read("list|info")]),
    tool("cryptsetup", &[destructive("luksFormat|luksErase|erase|luksKillSlot|luksRemoveKey", ERASES_DISK)]),
    tool("mdadm", &[destructive("--zero-superblock|--create|-C", ERASES_DISK)]),
    tool("lvremove vgremove pvremove lvreduce pvcreate", &[destructive("", DELETES_VOLUME)]).dry_run("-t --test"),
    tool("zfs zpool", &[destructive("destroy|rollback|labelclear", DELETES_VOLUME), read("list|get|status")]).dry_run("-n"),
    tool("btrfs", &[destructive("sub* del*", DELETES_VOLUME)]),
    tool("tmutil", &[destructive("delete*", "deletes backups")]),
    tool("restic borg", &[destructive("forget|prune|delete", "deletes backups")]).values("-r --repo").dry_run("-n"),
    tool("iptables ip6tables", &[destructive("-F|-X|--flush", FLUSHES_FIREWALL), read("-L|-S|--list")]),
    tool("nft", &[destructive("flush|delete", FLUSHES_FIREWALL), read("list")]),
    tool("ufw", &[destructive("reset|disable", FLUSHES_FIREWALL), read("status")]),
    tool("gpg gpg2", &[destructive("--delete-secret-key|--delete-secret-keys|--delete-secret-and-public-key", "deletes a private key")]),
    tool("ssh-keygen", &[other("-l|-y|-F|-R"), other("").then(|args, effects| args.values("-f").for_each(|key| effects.writes(key)))])
        .values("-f -t -b -C -N -F -R"),
    tool("ssh-add code open xdg-open", &[other("")]),
];

/// On Windows, `/a` calls a shutdown off.
fn shutdown(args: &Args, effects: &mut Effects) {
    match args.text(0).eq_ignore_ascii_case("/a") {
        true => effects.is(Category::Unknown),
        false => effects.does(Category::Destructive, STOPS_MACHINE),
    }
}

/// The process id -1 stands for every process.
fn kill(args: &Args, effects: &mut Effects) {
    if args.command.words.iter().skip(2).any(|word| word.text == "-1") || args.operands().any(|word| word.text == "1") {
        effects.does(Category::Destructive, "kills every process, or the one that all depend on");
    }
}
