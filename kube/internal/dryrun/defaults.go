package dryrun

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kytop/kytop/kube/plan"
)

// serverPaths are the fields that the API server fills in after it has recorded who set what. The empty key is for every kind.
var serverPaths = map[string]*regexp.Regexp{
	"": regexp.MustCompile(`^(status|metadata\.(` + strings.Join(serverMetadata, "|") +
		`|name|namespace|annotations\.kubectl\.kubernetes\.io/last-applied-configuration))$|\.metadata\.creationTimestamp$|\]\.status$`),
	"Pod": regexp.MustCompile(`^spec\.(priority|preemptionPolicy|serviceAccount)$`),
	"Service": regexp.MustCompile(
		`^spec\.(clusterIPs?|ipFamilies|ipFamilyPolicy|healthCheckNodePort|ports\[\d+\]\.nodePort)$`),
	"Job":       regexp.MustCompile(`^spec\.selector$|metadata\.labels\.(batch\.kubernetes\.io/)?(controller-uid|job-name)$`),
	"DaemonSet": regexp.MustCompile(`^metadata\.annotations\.deprecated\.daemonset\.template\.generation$`),
	"Namespace": regexp.MustCompile(`^spec\.finalizers$|^metadata\.labels\.kubernetes\.io/metadata\.name$`),
}

// serverItem is an entry of a list that one of the API server's own admission plugins adds.
var serverItem = regexp.MustCompile(`"name":"kube-api-access-\w+"|^"kubernetes\.io/pvc?-protection"$|` +
	`^\{"effect":"NoExecute","key":"node\.kubernetes\.io/(not-ready|unreachable)","operator":"Exists","tolerationSeconds":\d+\}$`)

func setByServer(object plan.Ref, at place) bool {
	if own := serverPaths[object.Kind]; serverPaths[""].MatchString(at.path) || own != nil && own.MatchString(at.path) {
		return true
	}
	lists := []string{"volumes", "volumeMounts", "tolerations", "finalizers"}
	isItem := strings.HasSuffix(at.path, "]") && slices.Contains(lists, at.name)
	return isItem && at.sent == nil && serverItem.Match(plan.Value(at.result))
}

// knownDefaults are for where the record of who set what falls short. It takes a default that a policy has changed
// for the default, and it has nothing on the defaults inside a list that is owned whole or that a policy added to.
var knownDefaults = map[string][]string{
	"apiGroup": {"", "rbac.authorization.k8s.io"}, "apiVersion": {"v1"},
	"backoffLimit": {"6", "2147483647"}, "concurrencyPolicy": {"Allow"}, "defaultMode": {"420"}, "divisor": {"0"},
	"dnsPolicy": {"ClusterFirst"}, "enableServiceLinks": {"true"}, "failedJobsHistoryLimit": {"1"}, "kind": {"PersistentVolumeClaim"},
	"maxSurge": {"25%", "0"}, "maxUnavailable": {"25%", "1"}, "progressDeadlineSeconds": {"600"}, "protocol": {"TCP"},
	"replicas": {"1"}, "restartPolicy": {"Always"}, "revisionHistoryLimit": {"10"}, "schedulerName": {"default-scheduler"},
	"scope": {"*"}, "serviceAccountName": {"default"}, "sessionAffinity": {"None"}, "successfulJobsHistoryLimit": {"3"},
	"suspend": {"false"}, "terminationGracePeriodSeconds": {"30"}, "terminationMessagePath": {"/dev/termination-log"},
	"terminationMessagePolicy": {"File"}, "volumeMode": {"Filesystem"},
}

// isDefault is for a field that was not sent.
func isDefault(object plan.Ref, at place) bool {
	value := fmt.Sprint(at.result)
	builtIn := !strings.Contains(object.Group(), ".") || strings.HasSuffix(object.Group(), ".k8s.io")
	switch known, listed := knownDefaults[at.name]; {
	case !builtIn, strings.Contains(at.path, "metadata."):
	case value == "" && !strings.HasPrefix(at.path, "data."):
		return true
	case at.name == "imagePullPolicy":
		return value == defaultPullPolicy(fmt.Sprint(at.holder["image"]))
	case listed:
		return slices.Contains(known, value)
	}
	return at.own != nil
}

// withoutDefaults is for an entry that a policy added to a list, such as a container.
func withoutDefaults(object plan.Ref, item place) any {
	fields, isMap := item.result.(map[string]any)
	if !isMap {
		return item.result
	}
	kept := maps.Clone(fields)
	maps.DeleteFunc(kept, func(name string, value any) bool {
		return isDefault(object, place{path: item.path, name: name, result: value, holder: fields})
	})
	return kept
}

func defaultPullPolicy(image string) string {
	name, _, pinned := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	if _, tag, tagged := strings.Cut(name, ":"); tag == "latest" || !tagged && !pinned {
		return "Always"
	}
	return "IfNotPresent"
}
