package reach

import "github.com/kytop/kytop/kube/internal/expr"

// Memory spares the matcher where a verdict holds for all the objects of a namespace. It is for one question about one kind.
type Memory struct {
	namespace string
	user      *expr.User
	known     bool
	verdict   Verdict
}

// Recall asks about the object itself only if the verdict on any object of its namespace is in doubt.
func (m *Memory) Recall(request *Request, ask func(Request) Verdict) Verdict {
	if request.IsNamespace() {
		return ask(*request)
	}
	if !m.known || m.namespace != request.Namespace || m.user != request.User {
		*m = Memory{namespace: request.Namespace, user: request.User, known: true, verdict: ask(request.ofAnyObject())}
	}
	if m.verdict.Answer == Maybe {
		return ask(*request)
	}
	return m.verdict
}

func (r Request) ofAnyObject() Request {
	blank := Request{Subject: r.Subject, NamespaceLabels: r.NamespaceLabels, NamespaceUnread: r.NamespaceUnread}
	blank.Name, blank.UID, blank.Object = "", "", nil
	return blank
}
