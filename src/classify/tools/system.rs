//! System administration.

use super::prelude::*;

pub const ERASES_DISK: &str = "erases a disk or a partition";
pub const REPARTITIONS: &str = "rewrites a partition table";
pub const DELETES_VOLUME: &str = "deletes a storage volume with its data";
pub const STOPS_MACHINE: &str = "shuts the machine down or restarts it";
pub const FLUSHES_FIREWALL: &str = "drops the firewall's rules";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("uname whoami id groups who w users last uptime nproc free vmstat iostat mpstat ps pstree top htop
          lsblk findmnt lscpu lsmem lsusb lspci lsmod netstat printenv locale getconf getent which whereis where
          logname tty lsb_release sw_vers ldd pvs vgs lvs pbpaste", &[read("")]),
    tool("lsof", &[
        other("-D"),
        read(""),
    ]).attached("-i -s -c -u").values("-p"),
    tool("blkid", &[
        other("-g|-w|--garbage-collect"),
        read(""),
    ]),
    tool("nvidia-smi", &[
        read("$ -q|-L|--query|--list-gpus|--query-gpu|--query-compute-apps !-f|--filename"),
        read("topo|dmon|pmon !-f"),
        hook("", |args, effects| effects.is(if args.command.words.len() == 1 { Category::SafeRead } else { Category::Unknown })),
    ]).single_dash().values("-i -d"),
    tool("date gdate", &[
        other("-s|--set"),
        read("+*"),
        read("$"),
        read("-j"),
        other(""),
    ]).values("-d -r -f -v --date").attached("-I"),
    tool("hostname mount ifconfig", &[
        read("$ !-a|--all|-F|--file|-b|--boot|-A"),
        other(""),
    ]),
    tool("ss", &[
        other("-K|--kill|-D|--diag"),
        read(""),
    ]),
    tool("dmesg", &[
        destructive("-c|-C|--clear|--read-clear", "erases the kernel's log", "dmesg -C"),
        other("-n|-D|-E|--console-level|--console-off|--console-on"),
        read(""),
    ]),
    tool("journalctl", &[
        destructive("--vacuum-time|--vacuum-size|--vacuum-files", "deletes system logs", "journalctl --vacuum-time=1d"),
        other("--rotate|--flush|--sync|--setup-keys|--update-catalog|--relinquish-var|--smart-relinquish-var|--cursor-file"),
        read(""),
    ]),
    tool("sysctl", &[
        other("-w|-p|-f|--write|--load|--system"),
        other(".. *=*"),
        read(""),
    ]),
    tool("ip", &[
        destructive("* flush", "drops the machine's network settings", "ip addr flush dev eth0"),
        other("-b|-batch"),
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
        read("-p|--print !-Z|-z|-o|-d|-n|-N|-t|-c|-g|-G|-e|-l|-R|--zap|--zap-all|--clear|--delete|--new"),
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
    tool("iptables ip6tables", &[
        destructive("-F|-X|--flush", FLUSHES_FIREWALL, "iptables -F"),
        destructive(".. DROP -P|--policy", "makes the firewall drop all traffic", "iptables -P INPUT DROP"),
        read("-L|-S|--list !-Z|--zero"),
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
        other("").then(|args, effects| args.values("-f").for_each(|key| effects.overwrites(key))),
    ])
        .values("-f -t -b -C -N -F -R"),
    tool("pass gopass", &[
        destructive("rm|remove", "deletes a stored password", "pass rm -r work"),
    ]),
    tool("keytool", &[
        destructive("-delete", "deletes a key from its store", "keytool -delete -alias release"),
    ]).single_dash(),
    tool("passwd", &[
        destructive("-d|-l|--delete|--lock", "removes or locks an account's password", "passwd -d root"),
    ]),
    tool("certbot", &[
        destructive("revoke", "revokes a certificate", "certbot revoke --cert-name shop.example"),
    ]),
    tool("ssh-add code open xdg-open", &[other("")]),
];

/// On Windows, `/a` calls a shutdown off.
fn shutdown(args: &Args, effects: &mut Effects) {
    match args.text(0).eq_ignore_ascii_case("/a") {
        true => effects.is(Category::Unknown),
        false => effects.does(Category::Destructive, STOPS_MACHINE),
    }
}
