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
    tool("date gdate", &[
        other("-s|--set"),
        read("+*"),
        read("$"),
        read("-j"),
        other(""),
    ]).values("-d -r -f -v --date").attached("-I"),
    tool("hostname mount ifconfig", &[
        read("$ !-a"),
        other(""),
    ]),
    tool("ss", &[
        other("-K|--kill"),
        read(""),
    ]),
    tool("dmesg", &[
        destructive("-c|-C|--clear", "erases the kernel's log", "dmesg -C"),
        read(""),
    ]),
    tool("journalctl", &[
        destructive("--vacuum-time|--vacuum-size|--vacuum-files", "deletes system logs", "journalctl --vacuum-time=1d"),
        other("--rotate|--flush"),
        read(""),
    ]),
    tool("sysctl", &[
        other("-w|-p|--write|--system"),
        other(".. *=*"),
        read(""),
    ]),
    tool("ip", &[
        destructive("* flush", "drops the machine's network settings", "ip addr flush dev eth0"),
        other("netns exec").wrapping_after(1),
        read("* $"),
        read("* show|list|ls|get"),
    ]).single_dash(),
    tool("systemctl", &[
        destructive("poweroff|reboot|halt|kexec|rescue|emergency", STOPS_MACHINE, "systemctl reboot"),
        read("status|show|cat|list-*|is-*"),
        read("$"),
    ]).values("-H -M -t -p -n --type --state --property"),
    tool("service", &[
        read("* status"),
        read("--status-all"),
    ]),
    tool("shutdown", &[
        other("-c|-k"),
        hook("", shutdown),
    ]),
    tool("reboot halt poweroff", &[
        destructive("", STOPS_MACHINE, "poweroff"),
    ]),
    tool("init telinit", &[
        destructive("0|1|6", STOPS_MACHINE, "init 0"),
    ]),
    tool("kill", &[
        read("-l|-0"),
        other("").then(kill),
    ]),
    tool("killall5", &[
        destructive("", "kills every process", "killall5"),
    ]),
    tool("pkill killall", &[
        destructive("-u|-U|--user $", "kills every process of a user", "pkill -u dev"),
        other(""),
    ]).values("-u -U --user"),
    tool("crontab", &[
        read("-l"),
        destructive("-r", "deletes the user's whole crontab", "crontab -r"),
        destructive("", "replaces the user's whole crontab", "crontab jobs.txt"),
    ]).values("-u"),
    tool("userdel deluser groupdel delgroup", &[
        destructive("", "deletes an account", "userdel dev"),
    ]),
    tool("mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard", &[
        destructive("", ERASES_DISK, "mkfs.ext4 /dev/sdb1"),
    ]),
    tool("wipefs", &[
        other("-n|--no-act"),
        destructive("-a|--all|-o|--offset", ERASES_DISK, "wipefs -a /dev/sdb"),
        read(""),
    ]),
    tool("fdisk sfdisk gdisk cfdisk", &[
        read("-l|--list|--dump"),
        destructive("", REPARTITIONS, "sfdisk /dev/sdb"),
    ]),
    tool("sgdisk", &[
        read("-p|--print !-Z|-z|-o|-d|-n|--zap-all"),
        destructive("", REPARTITIONS, "sgdisk -Z /dev/sdb"),
    ]),
    tool("parted", &[
        destructive(".. mklabel|mktable|mkpart|rm|resizepart", REPARTITIONS, "parted /dev/sdb rm 1"),
        read("-l|--list"),
        read(".. print"),
    ]),
    tool("badblocks", &[
        destructive("-w", ERASES_DISK, "badblocks -w /dev/sdb"),
    ]),
    tool("hdparm", &[
        destructive("--security-erase|--security-erase-enhanced|--trim-sector-ranges", ERASES_DISK, "hdparm --security-erase a /dev/sdb"),
    ]),
    tool("nvme", &[
        destructive("format|sanitize|delete-ns", ERASES_DISK, "nvme format /dev/nvme0n1"),
    ]),
    tool("diskutil", &[
        destructive(".. erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat|delete*", ERASES_DISK, "diskutil eraseDisk APFS a disk2"),
        read("list|info"),
    ]),
    tool("cryptsetup", &[
        destructive("luksFormat|luksErase|erase|luksKillSlot|luksRemoveKey", ERASES_DISK, "cryptsetup luksFormat /dev/sdb"),
    ]),
    tool("mdadm", &[
        destructive("--zero-superblock|--create|-C", ERASES_DISK, "mdadm --zero-superblock /dev/sdb"),
    ]),
    tool("lvremove vgremove pvremove lvreduce pvcreate", &[
        destructive("", DELETES_VOLUME, "lvremove vg/data"),
    ]).dry_run("-t --test"),
    tool("zfs zpool", &[
        destructive("destroy|rollback|labelclear", DELETES_VOLUME, "zfs destroy tank/data"),
        read("list|get|status"),
    ]).dry_run("-n"),
    tool("btrfs", &[
        destructive("sub* del*", DELETES_VOLUME, "btrfs subvolume delete /data"),
    ]),
    tool("tmutil", &[
        destructive("delete*", "deletes backups", "tmutil deletelocalsnapshots /"),
    ]),
    tool("restic borg", &[
        destructive("forget|prune|delete", "deletes backups", "restic forget --keep-last 1"),
    ]).values("-r --repo").dry_run("-n"),
    tool("iptables ip6tables", &[
        destructive("-F|-X|--flush", FLUSHES_FIREWALL, "iptables -F"),
        read("-L|-S|--list"),
    ]),
    tool("nft", &[
        destructive("flush|delete", FLUSHES_FIREWALL, "nft flush ruleset"),
        read("list"),
    ]),
    tool("ufw", &[
        destructive("reset|disable", FLUSHES_FIREWALL, "ufw disable"),
        read("status"),
    ]),
    tool("gpg gpg2", &[
        destructive("--delete-secret-key|--delete-secret-keys|--delete-secret-and-public-key", "deletes a private key", "gpg --delete-secret-keys dev"),
    ]),
    tool("ssh-keygen", &[
        other("-l|-y|-F|-R"),
        other("").then(|args, effects| args.values("-f").for_each(|key| effects.writes(key))),
    ])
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
