//! Which URLs `web_fetch` may get, and which addresses it may connect to. Nothing here touches the network.

use std::net::{IpAddr, Ipv4Addr};
use std::str::FromStr;
use std::sync::LazyLock;

use ipnet::IpNet;

/// The ranges that are not the public internet. IPv6 outside `2000::/3` is not either.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let ranges = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
        192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
        2001::/23 2001:db8::/32 3fff::/20";
    ranges.split_whitespace().map(|range| range.parse().expect("the ranges are well formed")).collect()
});

/// The parts of a URL, from the same parser that the request will use.
#[derive(Clone, Debug)]
pub struct Target {
    /// `https`, for one.
    pub scheme: String,
    /// A name in ASCII, or an address.
    pub host: String,
    /// Its port, if that is not the scheme's own.
    pub port: Option<u16>,
    /// Whether it has a user name or a password.
    pub has_credentials: bool,
}

/// What becomes of a URL.
#[derive(Debug, PartialEq, Eq)]
pub enum Access {
    /// The user has listed its site, or has said yes to it.
    Allowed,
    /// It needs a yes, which would be remembered by this key.
    NeedsYes(String),
    /// No yes would do, for this reason.
    Refused(String),
}

/// One entry of `allowedDomains`.
#[derive(Clone, Debug)]
pub struct Listing {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug)]
enum Hosts {
    AnyPublic,
    /// A name and all below it.
    Domain(String),
    Below(String),
    Addresses(IpNet),
}

impl FromStr for Listing {
    type Err = &'static str;

    fn from_str(entry: &str) -> Result<Self, Self::Err> {
        let entry = entry.to_ascii_lowercase();
        let entry = entry.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/');
        if let Some(range) = entry.parse().ok().or_else(|| address_in(entry).map(IpNet::from)) {
            return Ok(Self { hosts: Hosts::Addresses(range), port: None });
        }
        if entry.contains(['/', '?', '#']) {
            return Err("is more than a domain. Only whole sites can be allowed: leave out the rest.");
        }
        let (host, port) = match entry.rsplit_once(':') {
            Some((host, port)) => (host, Some(port.parse().map_err(|_| "has no port number after its colon.")?)),
            None => (entry, None),
        };
        let hosts = match (address_in(host), host.strip_prefix("*.")) {
            (Some(address), _) => Hosts::Addresses(address.into()),
            _ if host == "*" => Hosts::AnyPublic,
            (_, Some(parent)) => Hosts::Below(domain(parent)?),
            (_, None) => Hosts::Domain(domain(host)?),
        };
        Ok(Self { hosts, port })
    }
}

fn domain(text: &str) -> Result<String, &'static str> {
    let name = text.trim_matches('.');
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    if !name.is_ascii() {
        Err("has a character outside ASCII. Write an international domain in its xn-- form.")
    } else if !name.split('.').all(is_label) || name.rsplit('.').next().is_some_and(|last| last.parse::<u64>().is_ok())
    {
        Err("is neither a domain nor an address. Give one to each entry, such as \"example.com\".")
    } else {
        Ok(name.to_owned())
    }
}

fn address_in(host: &str) -> Option<IpAddr> {
    let bare = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
    bare.parse::<IpAddr>().ok().map(|address| address.to_canonical())
}

fn is_below(host: &str, parent: &str) -> bool {
    host.strip_suffix(parent).is_some_and(|start| start.ends_with('.'))
}

fn is_localhost(host: &str) -> bool {
    host == "localhost" || is_below(host, "localhost")
}

fn is_public(address: IpAddr) -> bool {
    if let IpAddr::V6(address) = address {
        let carried = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into();
        match address.segments() {
            // NAT64 and 6to4 lead to the IPv4 address that they carry.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => return is_public(carried(high, low)),
            [0x2000..=0x3fff, ..] => {}
            _ => return false,
        }
    }
    !NOT_PUBLIC.iter().any(|range| range.contains(&address))
}

impl Target {
    fn name(&self) -> &str {
        self.host.trim_end_matches('.')
    }

    /// The entries that hold for its port.
    fn listings<'a>(&self, allowed: &'a [Listing]) -> impl Iterator<Item = &'a Hosts> + use<'a> {
        let port = self.port.unwrap_or(if self.scheme == "https" { 443 } else { 80 });
        allowed.iter().filter(move |it| it.port.is_none_or(|listed| listed == port)).map(|it| &it.hosts)
    }

    /// Judges the URL by its text. `approvals` are the keys to which the user has said yes.
    pub fn access(&self, allowed: &[Listing], approvals: &[String]) -> Access {
        if !matches!(self.scheme.as_str(), "http" | "https") {
            return Access::Refused("Only http and https URLs can be fetched.".to_owned());
        }
        if self.has_credentials {
            return Access::Refused("A URL with a user name or a password cannot be fetched.".to_owned());
        }
        let (name, address) = (self.name(), address_in(&self.host));
        let is_private = address.map_or_else(|| is_localhost(name), |address| !is_public(address));
        let is_listed = self.listings(allowed).any(|hosts| match hosts {
            Hosts::AnyPublic => !is_private,
            Hosts::Domain(domain) => name == domain || is_below(name, domain),
            Hosts::Below(parent) => is_below(name, parent),
            Hosts::Addresses(range) => address.is_some_and(|address| range.contains(&address)),
        });
        if is_listed {
            Access::Allowed
        } else if is_private {
            Access::Refused(format!("{name} is a private or loopback address, and allowedDomains does not list it."))
        } else {
            // Sites redirect between the two spellings all the time.
            let site = name.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(name);
            let key = format!("web_fetch {site}{}", self.port.map(|port| format!(":{port}")).unwrap_or_default());
            if approvals.contains(&key) { Access::Allowed } else { Access::NeedsYes(key) }
        }
    }

    /// Whether the request may connect to `address`, which its name resolved to. Whoever owns a name chooses that.
    pub fn may_connect(&self, address: &str, allowed: &[Listing]) -> bool {
        let Some(address) = address_in(address) else { return false };
        is_public(address)
            || (address.is_loopback() && is_localhost(self.name()) && self.access(allowed, &[]) == Access::Allowed)
            || self.listings(allowed).any(|hosts| matches!(hosts, Hosts::Addresses(range) if range.contains(&address)))
    }
}
