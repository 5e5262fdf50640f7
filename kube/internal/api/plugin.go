package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/term"
	authentication "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Plugin runs a kubeconfig's credential plugin. client-go would run it in the middle of
// any request, on a terminal that the dashboard holds, and again at once after each failure.
type Plugin struct {
	config  *clientcmdapi.ExecConfig
	cluster *authentication.Cluster
	rotated func()
	// obtained, if set, is told of each new credential.
	obtained func(*credential)
	// Unattended means that nobody is there to answer the plugin.
	Unattended bool
	// Terminal, if set, lends the terminal for the length of run.
	Terminal atomic.Pointer[func(run func() error) error]

	current atomic.Pointer[credential]
	// turn is a lock that a waiter can give up on. It guards the fields below.
	turn    chan struct{}
	failure error
	notTill time.Time
	pause   time.Duration
}

type credential struct {
	token       string
	certificate *tls.Certificate
	expires     time.Time
	rejected    atomic.Bool
	accepted    atomic.Bool
}

func (c *credential) usable() bool {
	return c != nil && !c.rejected.Load() && (c.expires.IsZero() || time.Now().Before(c.expires))
}

const shortestPause, longestPause = 15 * time.Second, 10 * time.Minute

// Ready returns once there is a credential. A prompt can take minutes, so callers
// wait here before they start a request's timeout. A nil Plugin is always ready.
func (p *Plugin) Ready(ctx context.Context) error {
	if p == nil || p.current.Load().usable() {
		return nil
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	last := p.current.Load()
	if last.usable() {
		return nil
	}
	if last != nil && last.accepted.Swap(false) {
		p.pause, p.notTill = 0, time.Time{}
	}
	// Until the server takes a credential, each run waits longer: retries can lock an account.
	if time.Now().Before(p.notTill) {
		return p.failure
	}
	fresh, err := p.run(ctx)
	p.pause = min(max(2*p.pause, shortestPause), longestPause)
	p.notTill = time.Now().Add(p.pause)
	if err != nil {
		p.failure = fmt.Errorf("credential plugin %s: %w", p.config.Command, err)
		return p.failure
	}
	p.failure = fmt.Errorf("the server rejects the credential from %s, or it has expired", p.config.Command)
	p.current.Store(fresh)
	if p.obtained != nil {
		p.obtained(fresh)
	}
	if last != nil && last.certificate != nil {
		p.rotated()
	}
	return nil
}

func (p *Plugin) run(ctx context.Context) (*credential, error) {
	interactive := !p.Unattended && p.config.InteractiveMode != clientcmdapi.NeverExecInteractiveMode && term.IsTerminal(int(os.Stdin.Fd()))
	switch insists := p.config.InteractiveMode == clientcmdapi.AlwaysExecInteractiveMode; {
	case p.Unattended && insists:
		return nil, ErrNeedsPerson
	case p.Unattended:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, unattendedFor)
		defer cancel()
	case !interactive && insists:
		return nil, errors.New("it needs a terminal")
	}
	info := authentication.ExecCredential{Spec: authentication.ExecCredentialSpec{Interactive: interactive, Cluster: p.cluster}}
	info.APIVersion, info.Kind = p.config.APIVersion, "ExecCredential"
	encoded, err := json.Marshal(info)
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	command := exec.CommandContext(ctx, p.config.Command, p.config.Args...)
	command.Env = append(os.Environ(), "KUBERNETES_EXEC_INFO="+string(encoded))
	for _, variable := range p.config.Env {
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	command.Stdout = &output
	command.Stderr = os.Stderr
	command.WaitDelay = time.Second
	if interactive {
		command.Stdin = os.Stdin
	}
	if p.Unattended {
		// Those that honour BROWSER then open no window for each cluster.
		command.Stderr, command.Env = nil, append(command.Env, "BROWSER=false")
		detach(command)
	}
	// Even a plugin that reads nothing may print a login URL.
	if lend := p.Terminal.Load(); lend != nil {
		err = (*lend)(command.Run)
	} else {
		err = command.Run()
	}
	if errors.Is(err, exec.ErrNotFound) && p.config.InstallHint != "" {
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(p.config.InstallHint))
	}
	if _, ran := errors.AsType[*exec.ExitError](err); ran && p.Unattended {
		return nil, ErrNeedsPerson
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, err
	}
	return parseCredential(output.Bytes())
}

// parseCredential keeps the output out of its errors, since it may hold a token.
func parseCredential(output []byte) (*credential, error) {
	var answer authentication.ExecCredential
	if json.Unmarshal(output, &answer) != nil || answer.Status == nil || answer.Status.Token+answer.Status.ClientKeyData == "" {
		return nil, errors.New("its output is not an ExecCredential with a token or a certificate")
	}
	status := answer.Status
	fresh := &credential{token: status.Token}
	if status.ExpirationTimestamp != nil {
		fresh.expires = status.ExpirationTimestamp.Time
	}
	if status.ClientKeyData != "" {
		certificate, err := tls.X509KeyPair([]byte(status.ClientCertificateData), []byte(status.ClientKeyData))
		if err != nil {
			return nil, errors.New("its client certificate or key does not parse")
		}
		fresh.certificate = &certificate
	}
	return fresh, nil
}
