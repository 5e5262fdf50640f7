package testcluster

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// process is a server program. Package envtest could run it too, but compiling its imports takes minutes.
type process struct {
	program string
	args    []string
	// readyURL answers client with 200 once the program serves.
	readyURL string
	client   *http.Client

	kill  context.CancelFunc
	ended chan struct{}
}

func asset(program string) string { return filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), program) }

func (p *process) start() error {
	var output bytes.Buffer
	running, kill := context.WithCancel(context.Background())
	command := exec.CommandContext(running, p.program, p.args...)
	command.Stdout, command.Stderr = &output, &output
	p.kill, p.ended = kill, make(chan struct{})
	err := command.Start()
	go func() {
		_ = command.Wait()
		kill()
		close(p.ended)
	}()
	if err == nil {
		err = wait.PollUntilContextTimeout(running, 100*time.Millisecond, 2*time.Minute, false, p.ready)
	}
	if err != nil {
		p.stop()
		return fmt.Errorf("%s did not start: %w\n%s", p.program, err, &output)
	}
	return nil
}

func (p *process) ready(ctx context.Context) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.readyURL, nil)
	if err != nil {
		return false, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return false, nil
	}
	return response.StatusCode == http.StatusOK, response.Body.Close()
}

// stop does nothing to a process that has never started, or has ended.
func (p *process) stop() {
	if p.kill != nil {
		p.kill()
		<-p.ended
	}
}

// takenPorts keeps two servers that start at once from getting the same port.
var takenPorts sync.Map

func freePort() (int, error) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return 0, err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		_, taken := takenPorts.LoadOrStore(port, true)
		if err := listener.Close(); err != nil || !taken {
			return port, err
		}
	}
}
