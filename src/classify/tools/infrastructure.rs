//! Provisioning and configuration management.

use super::prelude::*;

const CHANGES: &str = "changes live infrastructure";
const DESTROYS: &str = "destroys live infrastructure";
const FORGETS: &str = "deletes state that tracks live infrastructure";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("terraform tofu terragrunt", &[
        network("plan"),
        network("run-all|run plan"),
        teardown("destroy|destroy-all", DESTROYS, "terraform destroy"),
        teardown("run-all|run destroy", DESTROYS, "terragrunt run-all destroy"),
        teardown(".. apply -destroy", DESTROYS, "tofu apply -destroy"),
        deploy("apply|apply-all|import|taint|untaint|force-unlock|refresh", CHANGES, "terraform apply"),
        deploy("run-all|run apply", CHANGES, "terragrunt run-all apply"),
        teardown("state rm|push", FORGETS, "terraform state rm a.b"),
        teardown("workspace delete", FORGETS, "terraform workspace delete prod"),
        deploy("state mv|replace-provider", CHANGES, "terraform state mv a.b a.c"),
        install("init|get"),
        build("validate|fmt"),
        network("show|output|state|providers|graph"),
    ]).single_dash().values("-var -var-file -target -out").cosmetic("-auto-approve -no-color -input"),
    tool("pulumi", &[
        teardown("destroy|down|dn", DESTROYS, "pulumi destroy"),
        teardown("stack|state rm|remove|delete", FORGETS, "pulumi stack rm prod"),
        deploy("up|update|import|refresh", CHANGES, "pulumi up"),
        network("preview|stack"),
    ]).dry_run("--preview-only").values("-s -C --stack --cwd").cosmetic("-y --yes"),
    tool("cdk aws-cdk cdktf sst sam serverless sls", &[
        teardown("destroy|remove|delete", DESTROYS, "serverless remove"),
        deploy("deploy|bootstrap|sync|rollback|publish|watch", CHANGES, "cdk deploy"),
        build("synth|build|package|validate"),
        network("diff|ls|list|logs|info"),
    ]).dry_run("--no-execute-changeset --noDeploy").values("-a -c -s -r --app --context --profile --stage --region"),
    tool("ansible-playbook ansible-pull", &[
        deploy("", "reconfigures live hosts", "ansible-playbook site.yml"),
    ])
        .dry_run("-C --check --syntax-check --list-hosts --list-tasks --list-tags").values("-i -e -l -t -u --inventory --extra-vars --limit --tags"),
    tool("ansible", &[
        network("-m=ping|-m=setup|-m=debug|--list-hosts"),
        deploy("", "reconfigures live hosts", "ansible all -m service").then(ad_hoc),
    ]).dry_run("-C --check").values("-i -m -a -e -l -u --inventory --args"),
    tool("ansible-galaxy", &[install(".. install")]),
    tool("ansible-lint", &[build("")]),
    tool("packer", &[
        deploy("build", "builds and registers a machine image", "packer build a.pkr.hcl"),
        build("validate|fmt"),
        install("init"),
    ]).single_dash(),
    tool("puppet", &[
        deploy("apply|agent", "reconfigures live hosts", "puppet apply site.pp"),
    ]).dry_run("--noop"),
    tool("salt salt-call", &[
        other(".. test=True|test=true"),
        deploy(".. state.*|cmd.run", "reconfigures live hosts", "salt web state.apply"),
    ]),
    tool("chef-client", &[
        deploy("", "reconfigures live hosts", "chef-client"),
    ]).dry_run("-W --why-run"),
    tool("nixos-rebuild colmena", &[
        deploy("switch|boot|apply", "reconfigures live hosts", "nixos-rebuild switch"),
    ]),
    tool("nomad consul vault", &[
        teardown(".. delete|destroy|stop|purge|disable|revoke", DESTROYS, "nomad job stop web"),
        deploy(".. run|put|write|enable|apply", CHANGES, "vault kv put secret/a b=c"),
        network(""),
    ]).single_dash(),
];

/// Without a module, the arguments are a command for every host.
fn ad_hoc(args: &Args, effects: &mut Effects) {
    if let Some(line) = args.value("-a --args").filter(|_| !args.has("-m") || args.has("-m=shell -m=command -m=raw")) {
        effects.runs(Nested { host: Some(args.text(0).to_owned()), ..Nested::script(line.clone()) });
    }
}
