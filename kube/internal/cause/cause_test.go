package cause

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestTheCauseOfAFailedCall(t *testing.T) {
	for message, want := range map[string]Call{
		`Address is not allowed`: AddressNotAllowed,
		`No agent available`:     NoTunnel,
		`dial unix /run/konnectivity.socket: connect: connection refused`:                         NoTunnel,
		`proxy error from 127.0.0.1:9345 while dialing 192.0.2.1:9443, code 502: 502 Bad Gateway`: NoTunnel,
		`proxy error from egress while dialing 192.0.2.1:443, code 502: 502 connection refused`:   Refused,
		`proxyconnect tcp: dial tcp 192.0.2.9:3128: i/o timeout`:                                  Proxied,
		`Forbidden`: Proxied,
		`dial tcp: lookup kyverno.example.com on 192.0.2.53:53: i/o timeout`:                   Unresolved,
		`tls: failed to verify certificate: x509: certificate has expired or is not yet valid`: CertificateExpired,
		`tls: failed to verify certificate: x509: certificate is valid for a, not b`:           CertificateMisnamed,
		`tls: failed to verify certificate: x509: certificate signed by unknown authority`:     Untrusted,
		`remote error: tls: internal error`:                                                    NoCertificate,
		`no service port 443 found for service "kyverno-svc"`:                                  NoServicePort,
		`no endpoints available for service "kyverno-svc"`:                                     NoEndpoints,
		`dial tcp 192.0.2.1:9443: connect: no route to host`:                                   Unroutable,
		`net/http: request canceled while waiting for connection (Client.Timeout exceeded)`:    Unroutable,
		`context deadline exceeded`:                                                            Timeout,
		`EOF`:                                                                                  Dropped,
		`something new`:                                                                        CallFails,
	} {
		if got := OfCall(`failed to call webhook: Post "https://kyverno-svc.kyverno.svc:443/validate?timeout=10s": ` + message); got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}

func TestWhetherTheRegistryOrTheImageIsAtFault(t *testing.T) {
	const get = `Get "https://registry.example.com/v2/": `
	for message, want := range map[string]Registry{
		`GET https://registry.example.com/v2/a/manifests/1: UNAUTHORIZED: no`:                                      NoCredentials,
		`GET https://registry.example.com/token?scope=repository%3Aa%3Apull: DENIED`:                               NoCredentials,
		`GET https://registry.example.com/v2/a/manifests/1: TOOMANYREQUESTS`:                                       RateLimited,
		`GET https://registry.example.com/v2/a/manifests/1: MANIFEST_UNKNOWN`:                                      RegistryAnswered,
		get + `dial tcp 192.0.2.1:443: connect: connection refused`:                                                RegistryUnreachable,
		get + `http: server gave HTTP response to HTTPS client`:                                                    PlainHTTP,
		get + `tls: failed to verify certificate: x509: certificate signed by unknown authority; connection reset`: UnknownCA,
		`Get "https://tuf-repo-cdn.sigstore.dev/1.root.json": dial tcp: i/o timeout`:                               SigstoreUnreachable,
		`no matching signatures: x509: certificate signed by unknown authority`:                                    RegistryAnswered,
		`UNAUTHORIZED images are DENIED here, see https://wiki.example.com/images`:                                 RegistryAnswered,
	} {
		if got := OfRegistry(message); got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}

func TestWhyPodsAreNotCreated(t *testing.T) {
	for message, want := range map[string]Kind{
		`unable to validate against any security context constraint: [runAsUser]`:  SecurityContextConstraint,
		`violates PodSecurity "restricted:latest": host namespaces`:                PodSecurity,
		`exceeded quota: small, requested: pods=1`:                                 Quota,
		`failed quota: small: must specify limits.cpu for: kyverno`:                Quota,
		`maximum memory usage per Container is 64Mi, but limit is 384Mi`:           LimitRange,
		`error looking up service account kyverno/a: serviceaccount "a" not found`: NoServiceAccount,
		`no PriorityClass with name high was found`:                                NoPriorityClass,
		`failed calling webhook "mutate.kyverno.svc-fail": no endpoints`:           OwnWebhook,
		`failed calling webhook "mesh.example.com": no endpoints`:                  OtherWebhook,
		`admission webhook "a.example.com" denied the request: exceeded quota`:     DeniedByPolicy,
		`something new`: Forbidden,
	} {
		condition := appsv1.DeploymentCondition{Type: appsv1.DeploymentReplicaFailure, Status: "True", Reason: "FailedCreate", Message: message}
		if got := OfDeployment([]appsv1.DeploymentCondition{condition}); got != (Trouble{Kind: want, Quote: message}) {
			t.Errorf("%s: got %q", message, got)
		}
	}
}

func TestWhyAPodIsNotReady(t *testing.T) {
	unschedulable := func(message string) string {
		return `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "` + message + `"}]`
	}
	const killed = `lastState: {terminated: {reason: OOMKilled, exitCode: 137}}`
	const running = `containerStatuses: [{state: {running: {startedAt: "2026-01-02T00:00:00Z"}}, ` + killed + `}]`
	for status, want := range map[string]Kind{
		unschedulable("1 node(s) had untolerated taint, 2 Insufficient memory"): NoRoom,
		unschedulable("3 node(s) didn't have free ports"):                       PortTaken,
		unschedulable("3 node(s) didn't match pod anti-affinity rules"):         AntiAffinity,
		unschedulable("3 node(s) had untolerated taint"):                        NoFittingNode,

		`containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}, ` + killed + `}]`: ImagePull,
		`containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}, ` + killed + `}]`: OutOfMemory,
		`initContainerStatuses: [{state: {waiting: {reason: CreateContainerConfigError}}}]`:   BadConfiguration,
		`containerStatuses: [{state: {terminated: {reason: Error, exitCode: 1}}}]`:            Crashes,
		`initContainerStatuses: [{state: {terminated: {exitCode: 0}}, ` + killed + `}]`:       NoTrouble,
		`containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]`:                NoTrouble,
		`phase: Failed, reason: Evicted`:                                                      Evicted,

		running + `, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T00:00:00Z"}]`: OutOfMemory,
		running + `, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-03T00:00:00Z"}]`: NoTrouble,
		running + `, conditions: [{type: Ready, status: "True"}]`:                                              NoTrouble,
	} {
		var pod corev1.Pod
		if err := yaml.Unmarshal([]byte("status: {"+status+"}"), &pod); err != nil {
			t.Fatal(err)
		}
		if got := OfPod(&pod); got.Kind != want {
			t.Errorf("%s: got %q, want %q", status, got, clauses[want])
		}
	}
}
