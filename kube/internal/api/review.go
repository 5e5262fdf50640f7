package api

import (
	"context"
	"encoding/json"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/kytop/kytop/kube/plan"
)

// Access is a question for the authorizer. Without a user it is about kytop's own.
type Access struct {
	User, UserNamespace                    string
	Verb, Group, Resource, Namespace, Name string
}

// Allowed asks the server.
func (c *Client) Allowed(ctx context.Context, access Access) (bool, error) {
	review := authorizationv1.SubjectAccessReview{}
	review.APIVersion, review.Kind = "authorization.k8s.io/v1", "SelfSubjectAccessReview"
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: access.Verb, Group: access.Group, Resource: access.Resource, Namespace: access.Namespace, Name: access.Name,
	}
	path := SelfAccessReviews
	if access.User != "" {
		path = AccessReviews
		review.Kind = "SubjectAccessReview"
		review.Spec.User = access.User
		// The server does not derive a ServiceAccount's groups, and a binding may name one of them.
		review.Spec.Groups = []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + access.UserNamespace}
	}
	reply, err := c.Do(ctx, Request{Method: http.MethodPost, Path: path, Body: plan.Value(review)})
	if err == nil {
		err = json.Unmarshal(reply.Body, &review)
	}
	return review.Status.Allowed, err
}

// WhoAmI is the user that the server takes kytop for. It is empty if the server will not say.
func (c *Client) WhoAmI(ctx context.Context) authenticationv1.UserInfo {
	var review authenticationv1.SelfSubjectReview
	review.APIVersion, review.Kind = "authentication.k8s.io/v1", "SelfSubjectReview"
	reply, err := c.Do(ctx, Request{Method: http.MethodPost, Path: SelfReviews, Body: plan.Value(review)})
	if err != nil || json.Unmarshal(reply.Body, &review) != nil {
		return authenticationv1.UserInfo{}
	}
	return review.Status.UserInfo
}
