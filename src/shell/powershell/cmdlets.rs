//! The cmdlets' aliases, and the parameters of those whose arguments matter.

use std::collections::HashMap;
use std::sync::LazyLock;

/// One cmdlet.
#[derive(Clone, Copy)]
pub struct Signature {
    /// Its name, and then its aliases.
    names: &'static str,
    /// The parameters that may be given by position, in order. The values of the first are its operands.
    pub positional: &'static str,
    /// The other parameters. Those that take a value end with `=`.
    pub named: &'static str,
}

/// The parameters that every cmdlet has.
pub const COMMON: &str = "WhatIf Confirm Verbose Debug ErrorAction= WarningAction= InformationAction= ProgressAction= \
                          ErrorVariable= WarningVariable= InformationVariable= OutVariable= OutBuffer= PipelineVariable=";

#[rustfmt::skip]
pub const PARAMETER_ALIASES: &[(&str, &str)] = &[
    ("wi", "WhatIf"), ("cf", "Confirm"), ("vb", "Verbose"), ("db", "Debug"), ("ea", "ErrorAction"), ("wa", "WarningAction"),
    ("infa", "InformationAction"), ("proga", "ProgressAction"), ("ev", "ErrorVariable"), ("wv", "WarningVariable"),
    ("iv", "InformationVariable"), ("ov", "OutVariable"), ("ob", "OutBuffer"), ("pv", "PipelineVariable"),
    ("lp", "LiteralPath"), ("pspath", "LiteralPath"), ("path", "FilePath"), ("cn", "ComputerName"), ("args", "ArgumentList"),
    ("s", "Recurse"), ("ad", "Directory"), ("af", "File"), ("ah", "Hidden"), ("type", "ItemType"), ("target", "Value"),
    ("first", "TotalCount"), ("head", "TotalCount"), ("last", "Tail"), ("command", "ScriptBlock"), ("pid", "Id"),
    ("processname", "Name"), ("rso", "RedirectStandardOutput"), ("rse", "RedirectStandardError"), ("nnw", "NoNewWindow"),
];

/// The verbs that tell a cmdlet from a program with a hyphen in its name.
const VERBS: &str = "add approve assert backup block build checkpoint clear close compare complete compress confirm connect \
    convert convertfrom convertto copy debug deny deploy disable disconnect dismount edit enable enter exit expand export find \
    foreach format get grant group hide import initialize install invoke join limit lock measure merge mount move new open \
    optimize out ping pop protect publish push read receive redo register remove rename repair request reset resize resolve \
    restart restore resume revoke save search select send set show sort split start step stop submit suspend switch sync tee \
    test trace unblock undo uninstall unlock unprotect unpublish unregister update use wait watch where write";

const fn cmdlet(names: &'static str, positional: &'static str, named: &'static str) -> Signature {
    Signature { names, positional, named }
}

/// A cmdlet of which only the names matter.
pub const fn aliases(names: &'static str) -> Signature {
    cmdlet(names, "", "")
}

const CONTENT: &str =
    "LiteralPath= Filter= Include= Exclude= Encoding= Stream= Credential= Force PassThru NoNewline AsByteStream";
const PROPERTY: &str = "LiteralPath= Filter= Include= Exclude= Type= PropertyType= Force PassThru";
const WEB: &str = "Method= Body= Headers= OutFile= InFile= ContentType= Form= Credential= UserAgent= TimeoutSec= Proxy= \
                   WebSession= SessionVariable= Authentication= Token= MaximumRedirection= MaximumRetryCount= UseBasicParsing \
                   UseDefaultCredentials SkipCertificateCheck SkipHttpErrorCheck PassThru Resume";

#[rustfmt::skip]
const CMDLETS: &[Signature] = &[
    cmdlet("Get-ChildItem gci ls dir", "Path Filter",
        "LiteralPath= Include= Exclude= Depth= Attributes= Recurse Force Name Directory File Hidden ReadOnly System FollowSymlink"),
    cmdlet("Get-Item gi", "Path", "LiteralPath= Filter= Include= Exclude= Stream= Force"),
    cmdlet("Resolve-Path rvpa", "Path", "LiteralPath= RelativeBasePath= Relative Force"),
    cmdlet("Convert-Path cvpa", "Path", "LiteralPath= Force"),
    cmdlet("Join-Path", "Path ChildPath AdditionalChildPath", "Resolve"),
    cmdlet("Split-Path", "Path", "LiteralPath= Parent Leaf LeafBase Extension Qualifier NoQualifier Resolve IsAbsolute"),
    cmdlet("Get-Content gc cat type", "Path",
        "LiteralPath= TotalCount= Tail= ReadCount= Filter= Include= Exclude= Delimiter= Encoding= Stream= Raw Wait Force AsByteStream"),
    cmdlet("Select-String sls", "Pattern Path", "LiteralPath= InputObject= Include= Exclude= Context= Encoding= Culture= \
        SimpleMatch CaseSensitive Quiet List NotMatch AllMatches Raw NoEmphasis"),
    cmdlet("Select-Xml", "XPath Path", "LiteralPath= Content= Xml= Namespace="),
    cmdlet("Get-FileHash", "Path Algorithm", "LiteralPath= InputStream="),
    cmdlet("Format-Hex fhx", "Path", "LiteralPath= InputObject= Encoding= Count= Offset= Raw"),
    cmdlet("Import-Csv ipcsv", "Path Delimiter", "LiteralPath= Header= Encoding= UseCulture"),
    cmdlet("Import-Clixml", "Path", "LiteralPath= First= Skip="),
    cmdlet("Import-PowerShellDataFile", "Path", "LiteralPath= SkipLimitCheck"),
    cmdlet("Remove-Item ri rm rmdir del erase rd", "Path", "LiteralPath= Filter= Include= Exclude= Stream= Credential= Recurse Force"),
    cmdlet("Clear-Content clc", "Path", CONTENT),
    cmdlet("Clear-Item cli", "Path", CONTENT),
    cmdlet("Set-Content", "Path Value", CONTENT),
    cmdlet("Add-Content ac", "Path Value", CONTENT),
    cmdlet("Set-Item si", "Path Value", CONTENT),
    cmdlet("Out-File", "FilePath Encoding", "LiteralPath= InputObject= Width= Append Force NoClobber NoNewline"),
    cmdlet("Tee-Object tee", "FilePath", "LiteralPath= InputObject= Variable= Encoding= Append"),
    cmdlet("Export-Csv epcsv", "Path Delimiter", "LiteralPath= InputObject= Encoding= UseQuotes= Append Force NoClobber NoTypeInformation"),
    cmdlet("Export-Clixml", "Path", "LiteralPath= InputObject= Encoding= Depth= Force NoClobber"),
    cmdlet("Start-Transcript", "Path", "LiteralPath= OutputDirectory= Append Force NoClobber"),
    cmdlet("New-Item ni", "Path", "Name= ItemType= Value= Credential= Force"),
    cmdlet("mkdir md", "Path", "Name= Value= Force"),
    cmdlet("Copy-Item cpi cp copy", "Path Destination",
        "LiteralPath= Filter= Include= Exclude= Credential= FromSession= ToSession= Recurse Force Container PassThru"),
    cmdlet("Move-Item mi mv move", "Path Destination", "LiteralPath= Filter= Include= Exclude= Credential= Force PassThru"),
    cmdlet("Rename-Item rni ren", "Path NewName", "LiteralPath= Credential= Force PassThru"),
    cmdlet("Compress-Archive", "Path DestinationPath", "LiteralPath= CompressionLevel= Update Force PassThru"),
    cmdlet("Expand-Archive", "Path DestinationPath", "LiteralPath= Force PassThru"),
    cmdlet("Set-Acl", "Path AclObject", "LiteralPath= PassThru"),
    cmdlet("Set-ItemProperty sp", "Path Name Value", PROPERTY),
    cmdlet("New-ItemProperty", "Path Name", "LiteralPath= Value= PropertyType= Type= Force"),
    cmdlet("Remove-ItemProperty rp", "Path Name", PROPERTY),
    cmdlet("Clear-ItemProperty clp", "Path Name", PROPERTY),
    cmdlet("Set-Location sl cd chdir", "Path", "LiteralPath= StackName= PassThru"),
    cmdlet("Push-Location pushd", "Path", "LiteralPath= StackName= PassThru"),
    cmdlet("Set-Variable sv set", "Name Value", "Scope= Option= Description= Force PassThru"),
    cmdlet("New-Variable nv", "Name Value", "Scope= Option= Description= Force PassThru"),
    cmdlet("Clear-Variable clv", "Name", "Scope= Force PassThru"),
    cmdlet("Remove-Variable rv", "Name", "Scope= Force"),
    cmdlet("Set-Alias sal", "Name Value", "Scope= Option= Description= Force PassThru"),
    cmdlet("New-Alias nal", "Name Value", "Scope= Option= Description= Force PassThru"),
    cmdlet("ForEach-Object % foreach", "Process", "MemberName= ArgumentList= Begin= End= Parallel= ThrottleLimit= InputObject= AsJob"),
    cmdlet("Select-Object select", "Property",
        "ExpandProperty= ExcludeProperty= First= Last= Skip= SkipLast= Index= InputObject= Unique Wait"),
    cmdlet("Write-Output echo write", "InputObject", "NoEnumerate"),
    cmdlet("Invoke-Expression iex", "Command", ""),
    cmdlet("Invoke-Command icm", "ScriptBlock", "ComputerName= HostName= Session= VMName= ContainerId= ConnectionUri= FilePath= \
        ArgumentList= Credential= UserName= InputObject= AsJob NoNewScope UseSSL"),
    cmdlet("Start-Job sajb", "ScriptBlock InitializationScript", "FilePath= Name= ArgumentList= WorkingDirectory= InputObject="),
    cmdlet("Start-Process saps start", "FilePath ArgumentList", "WorkingDirectory= Verb= WindowStyle= Credential= Environment= \
        RedirectStandardInput= RedirectStandardOutput= RedirectStandardError= Wait NoNewWindow PassThru LoadUserProfile UseNewEnvironment"),
    cmdlet("Stop-Process spps kill", "Id", "Name= InputObject= Force PassThru"),
    cmdlet("Get-Process gps ps", "Name", "Id= InputObject= IncludeUserName Module FileVersionInfo"),
    cmdlet("New-Object", "TypeName ArgumentList", "ComObject= Property= Strict"),
    cmdlet("Invoke-WebRequest iwr", "Uri", WEB),
    cmdlet("Invoke-RestMethod irm", "Uri", WEB),
    cmdlet("Start-BitsTransfer", "Source Destination", "TransferType= Asynchronous"),
    cmdlet("Invoke-Sqlcmd", "Query", "ServerInstance= Database= InputFile= ConnectionString= Username= Password= Credential= \
        QueryTimeout= Variable= AccessToken= TrustServerCertificate"),
    aliases("Where-Object ? where"), aliases("Sort-Object sort"), aliases("Group-Object group"), aliases("Measure-Object measure"),
    aliases("Compare-Object compare diff"), aliases("Format-Table ft"), aliases("Format-List fl"), aliases("Format-Wide fw"),
    aliases("Format-Custom fc"), aliases("Get-Member gm"), aliases("Get-Unique gu"), aliases("Get-Command gcm"),
    aliases("Get-Location gl pwd"), aliases("Pop-Location popd"), aliases("Get-Alias gal"), aliases("Get-Variable gv"),
    aliases("Get-Service gsv"), aliases("Start-Service sasv"), aliases("Stop-Service spsv"), aliases("Get-Module gmo"),
    aliases("Import-Module ipmo"), aliases("Remove-Module rmo"), aliases("Get-ItemProperty gp"), aliases("Get-ItemPropertyValue gpv"),
    aliases("Get-History ghy h history"), aliases("Invoke-History ihy r"), aliases("Clear-Host cls clear"), aliases("Out-Host oh"),
    aliases("Start-Sleep sleep"), aliases("Get-Help help man"), aliases("Get-Job gjb"), aliases("Receive-Job rcjb"),
    aliases("Wait-Job wjb"), aliases("Stop-Job spjb"), aliases("Remove-Job rjb"), aliases("Get-PSDrive gdr"),
    aliases("Invoke-Item ii"), aliases("Get-CimInstance gcim"), aliases("Remove-CimInstance rcim"), aliases("Get-WmiObject gwmi"),
    aliases("Remove-WmiObject rwmi"), aliases("Get-Clipboard gcb"), aliases("Set-Clipboard scb"), aliases("Get-Error gerr"),
    aliases("Test-NetConnection tnc"), aliases("Enter-PSSession etsn"), aliases("New-PSSession nsn"), aliases("Get-ComputerInfo gin"),
];

static INDEX: LazyLock<HashMap<String, &Signature>> = LazyLock::new(|| {
    CMDLETS.iter().flat_map(|cmdlet| cmdlet.names.split(' ').map(move |name| (name.to_lowercase(), cmdlet))).collect()
});

impl Signature {
    /// The cmdlet that has `name`, which is in lower case, for its name or an alias.
    pub fn find(name: &str) -> Option<Self> {
        let is_cmdlet = |(verb, noun): (&str, &str)| {
            VERBS.split(' ').any(|known| known == verb) && !noun.is_empty() && noun.chars().all(char::is_alphanumeric)
        };
        INDEX
            .get(name)
            .map(|cmdlet| **cmdlet)
            .or_else(|| name.split_once('-').is_some_and(is_cmdlet).then_some(aliases("")))
    }

    /// Its name, unless it is not listed.
    pub fn name(&self) -> Option<&'static str> {
        self.names.split(' ').next().filter(|name| !name.is_empty())
    }
}
