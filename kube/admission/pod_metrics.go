package admission

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
)

// MetricsPath is where the API server's Pod proxy serves the replica's metrics. It is empty for a Pod in which nothing runs.
// The error says why there are none.
func (p *Pod) MetricsPath() (string, error) {
	if p.dormant {
		return "", nil
	}
	if off, _ := strconv.ParseBool(flagIn(p.args, "disableMetrics", "")); off {
		return "", errors.New("its metrics are turned off (--disableMetrics)")
	}
	if exporter := flagIn(p.args, "otelConfig", "prometheus"); exporter != "prometheus" {
		return "", fmt.Errorf("it serves no metrics, as it runs with --otelConfig=%s", exporter)
	}
	given := flagIn(p.args, "metricsPort", cmp.Or(p.metricsPort, "8000"))
	port, err := strconv.ParseUint(given, 10, 16)
	// The flag may name an environment variable, which only the kubelet expands.
	if err != nil {
		if port, err = strconv.ParseUint(p.metricsPort, 10, 16); err != nil {
			return "", fmt.Errorf("its metrics port %q is not a number", given)
		}
	}
	target := p.Ref
	target.Name = ""
	scheme := ""
	if flagIn(p.args, "metricsTLSSecretName", "") != "" {
		scheme = "https:"
	}
	return fmt.Sprintf("%s/%s%s:%d/proxy/metrics", target.Path(), scheme, p.Name, port), nil
}
