//! Containers, Kubernetes and virtual machines.

use std::rc::Rc;

use super::prelude::*;
use crate::classify::identity::option_word;
use crate::classify::table::Row;

const DELETES_VOLUMES: &str = "deletes volumes with the data in them";
const DELETES_CONTAINERS: &str = "deletes containers with the data in them";
const PUSHES_IMAGE: &str = "publishes an image";
const CHANGES_CLUSTER: &str = "changes a live cluster";
const DELETES_FROM_CLUSTER: &str = "deletes from a live cluster";

const RUN_VALUES: &str = "-e -v -p -w -u -l -h -m -H -c -f --env --env-file --volume --mount --publish --workdir --user --name \
    --label --hostname --network --net --entrypoint --platform --memory --cpus --gpus --add-host --restart --pull --device \
    --cap-add --cap-drop --security-opt --tmpfs --shm-size --ulimit --link --volumes-from --log-driver --dns --expose --ipc --pid \
    --host --context --config --file --filter --format --profile --project-name --project-directory --index --log-level";

#[rustfmt::skip]
const COMPOSE: &[Row] = &[
    destructive("down|rm -v|--volumes", DELETES_VOLUMES, "docker-compose down -v"),
    hook("run -v", again_as_run),
    wraps("exec|run").wrapping_after(1).then(in_container),
    deploy("build --push", PUSHES_IMAGE, "docker compose build --push"),
    deploy("push|publish", PUSHES_IMAGE, "docker-compose push"),
    build("build"),
    network("pull"),
    read("ps|ls|logs|config|images|top|port !-o|--output"),
];

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("docker podman nerdctl buildah", &[
        hook("compose", compose),
        hook("run|exec", again_as_run),
        hook("container run|exec", again_as_run),
        destructive("volume rm|remove|prune", DELETES_VOLUMES, "docker volume rm data"),
        destructive("machine rm|reset", "deletes a machine with the data in it", "podman machine reset"),
        destructive("system prune|reset", "deletes stopped containers and whatever else is unused", "docker system prune"),
        destructive("container prune", DELETES_CONTAINERS, "docker container prune"),
        hook("rm", remove),
        hook("container rm|remove", remove),
        deploy("push", PUSHES_IMAGE, "docker push shop:1"),
        deploy("image|manifest push", PUSHES_IMAGE, "docker image push shop:1"),
        deploy(".. build|bake --push", PUSHES_IMAGE, "docker buildx bake --push"),
        deploy(".. build --output=*type=registry*|--output=*push=true*|-o=*type=registry*|-o=*push=true*", PUSHES_IMAGE, "docker build -o type=registry ."),
        deploy("stack deploy|up", CHANGES_CLUSTER, "docker stack deploy shop"),
        deploy("service create|update|scale|rollback", CHANGES_CLUSTER, "docker service scale web=0"),
        teardown("stack|service|secret|node rm|remove|down", DELETES_FROM_CLUSTER, "docker stack rm shop"),
        teardown("swarm leave", DELETES_FROM_CLUSTER, "docker swarm leave"),
        build("build|bud"),
        build("buildx|image build|bake"),
        network("pull|login|search"),
        read("ps|images|logs|inspect|info|top|stats|port|history|diff"),
        read("container|image|volume|network|system|context|buildx|builder|service|stack|node|manifest|plugin|secret|config|pod|machine ls|list|ps|inspect|logs|df|info|show"),
    ]).global_values("-H -c -l").values("-o --output --host --context --config --log-level --filter --format"),
    tool("docker-compose podman-compose", COMPOSE)
        .global_values("-f")
        .values("-p -e -u -w --file --project-name --project-directory --profile --env-file --env --user --workdir --entrypoint --name --index \
                 -l --volume --publish --label --cap-add --cap-drop --pull --host --context"),
    // Not a program: `docker run` and `docker exec` come here, since their short options differ from the rest of docker's.
    tool("docker-run", &[other("").wrapping_after(1).then(in_container)]).options_first().values(RUN_VALUES),
    tool("skopeo crane oras ko", &[
        deploy("copy|cp|push|sync|publish|apply", PUSHES_IMAGE, "crane push a.tar shop:1"),
        teardown("delete", "deletes a published image", "skopeo delete docker://shop:1"),
        network(""),
    ]),
    tool("kubectl oc k", &[
        teardown("delete|drain", DELETES_FROM_CLUSTER, "kubectl delete namespace shop"),
        teardown("replace --force", DELETES_FROM_CLUSTER, "kubectl replace --force -f a.yml"),
        network("rollout status|history"),
        network("apply view-last-applied"),
        deploy("apply|create|replace|patch|edit|set|scale|autoscale|expose|rollout|label|annotate|taint|cordon|uncordon|run", CHANGES_CLUSTER, "kubectl apply -f a.yml"),
        network("exec|rsh").wrapping_after(1).then(in_pod),
        read("config view|current-context|get-*"),
        read("kustomize !-o|--output|--enable-exec|--enable-alpha-plugins"),
        read("version --client"),
        network("get|describe|logs|top|explain|diff|events|wait|auth|api-*|cluster-info|port-forward|cp"),
    ]).values("-n -f -l -o -c -k -s -p --namespace --context --kubeconfig --cluster --user --server --as --filename --selector \
               --output --container --token --request-timeout"),
    tool("helm", &[
        teardown("uninstall|delete|del|un", DELETES_FROM_CLUSTER, "helm uninstall web"),
        deploy("install|upgrade|rollback", CHANGES_CLUSTER, "helm upgrade web ./chart"),
        deploy("push", PUBLISHES, "helm push web.tgz oci://charts"),
        build("template|lint|package"),
        install("dep|dependency|plugin update|up|build|install"),
        network("list|ls|status|get|hist|history|search|show|repo|pull|diff"),
    ]).values("-n -f --namespace --kube-context --kubeconfig --values --set --version"),
    tool("kustomize", &[build("build")]),
    tool("helmfile skaffold tilt kapp devspace", &[
        teardown("destroy|delete|down|purge", DELETES_FROM_CLUSTER, "helmfile destroy"),
        deploy("apply|sync|deploy|run|up", CHANGES_CLUSTER, "skaffold run"),
        build("build|template|lint|render"),
    ]).values("-e -f -l -n -p"),
    tool("argocd flux istioctl", &[
        teardown(".. delete|uninstall", DELETES_FROM_CLUSTER, "argocd app delete shop"),
        deploy(".. sync|rollback|create|set|reconcile|bootstrap|install|suspend|resume", CHANGES_CLUSTER, "flux reconcile source git shop"),
        network(""),
    ]),
    tool("eksctl kops", &[
        teardown("delete", DELETES_FROM_CLUSTER, "eksctl delete cluster shop"),
        deploy("create|upgrade|scale|update|rolling-update", CHANGES_CLUSTER, "kops rolling-update cluster"),
        network(""),
    ]),
    tool("vboxmanage", &[
        destructive("unregistervm|closemedium --delete|--delete-all", "deletes a machine or its disk", "VBoxManage unregistervm a --delete"),
    ]),
    tool("kind minikube k3d k3s microk8s colima limactl multipass vagrant virsh lxc incus", &[
        hook("kubectl", |args, effects| hand_over(args, "kubectl", &["kubectl"], effects)),
        destructive(".. delete|destroy|undefine|vol-delete|purge", "deletes a machine or a cluster with the data in it", "vagrant destroy"),
        other("ssh").then(|args, effects| args.values("-c").for_each(|line| effects.runs(Nested { host: Some(args.program.to_owned()), ..Nested::script(line.clone()) }))),
    ]).values("-c"),
];

/// The options before the subcommand, which say which engine or cluster is meant.
fn engine(args: &Args) -> String {
    let options = args.options.iter().filter(|option| {
        args.is_one_of(option, "-H -f -p --host --context -n --namespace --kubeconfig --file --project-name")
    });
    options.map(|option| format!(" {}", option_word(option).text)).collect()
}

/// Runs the words after `subcommand` as `program`, keeping the options before it.
fn hand_over(args: &Args, program: &str, subcommands: &[&str], effects: &mut Effects) {
    let words = &args.command.words;
    let Some(at) = words.iter().position(|word| subcommands.contains(&word.text.as_str())) else { return };
    let mut global = args
        .options
        .iter()
        .filter(|option| option.at < at && option.value.is_some())
        .map(option_word)
        .collect::<Vec<_>>();
    global
        .iter_mut()
        .for_each(|option| option.text = option.text.replace("-H=", "--host=").replace("-c=", "--context="));
    effects.runs(Nested::words(
        [&[Word::literal(program)], &global[..], &words[at + 1 + usize::from(args.separator == Some(at + 1))..]]
            .concat(),
    ));
}

fn compose(args: &Args, effects: &mut Effects) {
    hand_over(args, "docker-compose", &["compose"], effects);
}

fn again_as_run(args: &Args, effects: &mut Effects) {
    hand_over(args, "docker-run", &["run", "exec"], effects);
}

fn in_container(args: &Args, effects: &mut Effects) {
    effects.is(Category::Unknown);
    let words: Vec<Word> = args.value("--entrypoint").into_iter().chain(args.words_from(1)).cloned().collect();
    let host = format!("container {}{}", args.text(0), engine(args));
    // What starts with an option is for the image's own entry point.
    if words
        .first()
        .is_some_and(|name| !name.text.starts_with('-') || args.option_before(0).is_some_and(|it| it.is_long))
    {
        effects.runs(Nested {
            host: Some(host),
            placeholder: mount_in_temp(args).map(Rc::new),
            ..Nested::words(words)
        });
    }
}

/// A mount under the container's `/tmp` is no temp folder, so its path is made to stand for what is mounted.
fn mount_in_temp(args: &Args) -> Option<(String, Word)> {
    let field = |mount: &Word, keys: &[&str]| {
        mount
            .text
            .split(',')
            .filter_map(|field| field.split_once('='))
            .find(|(key, _)| keys.contains(key))
            .map(|(_, it)| it.to_owned())
    };
    let volumes = args.values("-v --volume").filter_map(|volume| {
        // The source may start with a drive, and options may follow the target.
        let (source, rest) = volume.text.rsplit_once(":/")?;
        Some((source.to_owned(), format!("/{}", rest.split(':').next()?)))
    });
    let mounts = args
        .values("--mount")
        .filter_map(|mount| field(mount, &["source", "src"]).zip(field(mount, &["target", "dst", "destination"])));
    let (source, target) = volumes.chain(mounts).find(|(_, target)| target.starts_with("/tmp"))?;
    Some((target, Word::literal(format!("/mounted/{}", source.trim_start_matches('/')))))
}

fn in_pod(args: &Args, effects: &mut Effects) {
    effects.runs(Nested {
        host: Some(format!("pod {}{}", args.text(0), engine(args))),
        ..Nested::words(args.words_from(1))
    });
}

fn remove(args: &Args, effects: &mut Effects) {
    if args.has("-v --volumes") {
        effects.does(Category::Destructive, DELETES_VOLUMES);
    } else if args.has("-a --all") || args.operands().any(|name| name.origin == Origin::Supplied) {
        effects.does(Category::Destructive, DELETES_CONTAINERS);
    } else {
        effects.is(Category::Unknown);
    }
}
