package testcluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kytop/kytop/demo"
)

// Create makes an object and writes its status, as its controller would. One that exists is kept.
func (s *Server) Create(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ctx, kind := context.Background(), object.GroupVersionKind()
	client, err := s.Resource(kind.Kind+"."+kind.Group, object.GetNamespace())
	if err != nil {
		return nil, err
	}
	made, err := client.Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		made, err = client.Get(ctx, object.GetName(), metav1.GetOptions{})
	}
	if status := object.Object["status"]; err == nil && status != nil && kind.Kind != "CustomResourceDefinition" {
		patch, _ := json.Marshal(map[string]any{"status": status})
		made, err = client.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind.Kind, object.GetName(), err)
	}
	return made, nil
}

func eachResource(server *Server, visit func(schema.GroupVersionResource) error) error {
	server.discovery.Invalidate()
	_, lists, err := server.discovery.ServerGroupsAndResources()
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if err == nil && slices.Contains(resource.Verbs, "delete") && !strings.Contains(resource.Name, "/") {
				err = visit(version.WithResource(resource.Name))
			}
		}
	}
	return err
}

// DemoObjects lists the objects of the demo's sandbox, each after what it depends on. They are the tests' fixture.
func DemoObjects() ([]unstructured.Unstructured, error) {
	cluster, err := demo.New("sandbox")
	if err != nil {
		return nil, err
	}
	source, err := Attach(&rest.Config{Host: "https://demo.invalid", Transport: cluster})
	if err != nil {
		return nil, err
	}
	var objects []unstructured.Unstructured
	err = eachResource(source, func(resource schema.GroupVersionResource) error {
		list, err := source.Client.Resource(resource).List(context.Background(), metav1.ListOptions{})
		if err == nil {
			objects = append(objects, list.Items...)
		}
		return err
	})
	// The demo numbers its UIDs in the order of creation.
	slices.SortFunc(objects, func(a, b unstructured.Unstructured) int {
		return strings.Compare(string(a.GetUID()), string(b.GetUID()))
	})
	return objects, err
}

// Load creates copies of the objects, with references to one another's new UIDs.
func (s *Server) Load(objects []unstructured.Unstructured) error {
	var uids []string
	for _, object := range objects {
		text, err := object.MarshalJSON()
		var fresh unstructured.Unstructured
		if err == nil {
			err = fresh.UnmarshalJSON([]byte(strings.NewReplacer(uids...).Replace(string(text))))
		}
		if err != nil {
			return err
		}
		fresh.SetUID("")
		fresh.SetResourceVersion("")
		made, err := s.Create(&fresh)
		if err != nil {
			return err
		}
		uids = append(uids, string(object.GetUID()), string(made.GetUID()))
	}
	return nil
}

// Remove deletes an object at once, doing the work of whichever controller would finish it.
func Remove(client dynamic.ResourceInterface, name string) error {
	ctx := context.Background()
	background := metav1.DeletePropagationBackground
	if err := client.Delete(ctx, name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), PropagationPolicy: &background}); err != nil &&
		!apierrors.IsConflict(err) {
		return ignoreGone(err)
	}
	left, err := client.Get(ctx, name, metav1.GetOptions{})
	if err == nil && left.GetKind() != "CustomResourceDefinition" {
		left, err = client.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	if err == nil && left.GetKind() == "Namespace" {
		unstructured.RemoveNestedField(left.Object, "spec", "finalizers")
		_, err = client.Update(ctx, left, metav1.UpdateOptions{}, "finalize")
	}
	return ignoreGone(err)
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// RemoveCRDs returns once discovery has none of their groups. It skips their finalizer, so Wipe must have removed their objects.
func (s *Server) RemoveCRDs() error {
	ctx := context.Background()
	crds := s.Client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	if err := crds.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		s.mapper.Reset()
		groups, err := s.discovery.ServerGroups()
		custom := func(group metav1.APIGroup) bool {
			return strings.Contains(group.Name, ".") && !strings.HasSuffix(group.Name, ".k8s.io")
		}
		return err == nil && !slices.ContainsFunc(groups.Groups, custom), nil
	})
}
