package collect

import (
	"bufio"
	"context"
	"net/url"
	"strconv"

	"github.com/kytop/kytop/kube/admission"
	"github.com/kytop/kytop/kube/internal/api"
)

// FollowLogs passes on a Kyverno pod's log lines until it ends or the context does.
func FollowLogs(ctx context.Context, client *api.Client, pod *admission.Pod, previous bool, line func(string)) error {
	query := url.Values{
		"container": {pod.Container},
		"tailLines": {"500"},
		"previous":  {strconv.FormatBool(previous)},
		"follow":    {strconv.FormatBool(!previous)},
	}
	body, _, err := client.Open(ctx, api.Request{Path: pod.Path() + "/log", Query: query, Accept: "*/*"})
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, 4<<20)
	for lines.Scan() {
		line(lines.Text())
	}
	return lines.Err()
}
