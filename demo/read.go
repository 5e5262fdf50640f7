package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

func (c *Cluster) list(request *http.Request, target key) *http.Response {
	query := request.URL.Query()
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	if labelErr != nil || fieldErr != nil {
		return refuse(http.StatusBadRequest, "the selector does not parse")
	}
	selected := func(o *object) bool {
		return o != nil && o.resource == target.resource && (target.namespace == "" || o.namespace == target.namespace) &&
			byLabel.Matches(labels.Set(o.meta.Labels)) &&
			byField.Matches(o.selectable())
	}
	if query.Get("watch") == "true" {
		from, _ := strconv.Atoi(query.Get("resourceVersion"))
		seconds, _ := strconv.Atoi(query.Get("timeoutSeconds"))
		reader, writer := io.Pipe()
		go c.watch(request.Context(), writer, selected, from, time.Duration(seconds)*time.Second)
		return stream(http.StatusOK, reader)
	}
	var list struct {
		Kind     string `json:"kind"`
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Items []json.RawMessage `json:"items"`
	}
	list.Kind, list.Metadata.ResourceVersion = target.resource.Kind+"List", strconv.Itoa(c.version)
	list.Items = []json.RawMessage{}
	for _, o := range c.all(selected) {
		list.Items = append(list.Items, o.json())
	}
	return reply(http.StatusOK, list)
}

// selectable is what a field selector can ask about.
func (o *object) selectable() fields.Set {
	var involved struct{ Name string }
	if raw := o.fields["involvedObject"]; raw != nil {
		_ = json.Unmarshal(raw, &involved)
	}
	return fields.Set{"metadata.name": o.name, "reason": o.text("reason"), "type": o.text("type"), "involvedObject.name": involved.Name}
}

func (o *object) text(field string) string { return strings.Trim(string(o.fields[field]), `"`) }

func (c *Cluster) watch(ctx context.Context, out *io.PipeWriter, selected func(*object) bool, from int, length time.Duration) {
	defer func() {
		// A panic here would end the process before the terminal is restored.
		if cause := recover(); cause != nil {
			out.CloseWithError(fmt.Errorf("the demo failed: %v", cause))
		}
		out.Close()
	}()
	defer context.AfterFunc(ctx, func() { out.CloseWithError(ctx.Err()) })()
	send := func(kind string, body json.RawMessage) {
		// A write fails only when the reader has gone, and the context then ends the loop.
		_ = json.NewEncoder(out).Encode(map[string]json.RawMessage{"type": must(json.Marshal(kind)), "object": body})
	}
	for timeout := time.After(length); ; {
		c.mutex.Lock()
		oldest, changed := c.events[0].version, c.changed
		pending := slices.Clone(c.events[min(max(0, from+1-oldest), len(c.events)):])
		c.mutex.Unlock()
		if from+1 < oldest {
			send("ERROR", json.RawMessage(`{"code":410,"reason":"Expired","message":"too old resource version"}`))
			return
		}
		for _, e := range pending {
			from = e.version
			if selected(e.after) {
				send(e.kind, e.after.json())
			} else if selected(e.before) {
				send("DELETED", e.after.json())
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		case <-timeout:
			send("BOOKMARK", json.RawMessage(`{"metadata":{"resourceVersion":"`+strconv.Itoa(from)+`"}}`))
			return
		}
	}
}

func logs(request *http.Request, pod *object) *http.Response {
	line := func(text string) string { return time.Now().UTC().Format(time.RFC3339) + " " + text + "\n" }
	start := line("INF starting " + pod.name)
	if request.URL.Query().Get("previous") == "true" {
		return stream(http.StatusOK, io.NopCloser(strings.NewReader(start+line("ERR memory limit reached while loading policies"))))
	}
	reader, writer := io.Pipe()
	context.AfterFunc(request.Context(), func() { writer.Close() })
	go func() {
		for text := start; ; text = line("INF admission request processed") {
			if _, err := io.WriteString(writer, text); err != nil {
				return
			}
			time.Sleep(time.Second)
		}
	}()
	return stream(http.StatusOK, reader)
}
