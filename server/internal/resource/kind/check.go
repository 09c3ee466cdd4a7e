package kind

import (
	"cmp"
	"net"
	"strconv"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const defaultCheckTimeout = 30 * time.Second

// Check is something that must work. It changes nothing.
type Check struct {
	Name string `attr:"name,key" doc:"Any name."`
	TCP  string `attr:"tcp" doc:"A host:port that the node must be able to connect to."`
	Request
	Expiry
	Run     Argv          `attr:"run" doc:"A command that must succeed."`
	User    Account       `attr:"user" doc:"Who runs the command. The default is the executor's user, which is root under sudo."`
	Timeout time.Duration `attr:"timeout" doc:"How long to keep trying. The default is 30s."`
	Reads   []string      `attr:"reads" doc:"The only files and directories that run depends on. A plan then tries it once even after a change, on those paths as they will be."`
}

// Validate implements Resource.
func (c *Check) Validate() error {
	var tries int
	for _, given := range []bool{c.TCP != "", c.HTTP != "", c.Run != nil, c.Certificate != ""} {
		if given {
			tries++
		}
	}
	switch {
	case tries != 1:
		return invalid("", "needs exactly one of tcp, http, run and certificate")
	case c.Run == nil && c.User != "":
		return invalid("user", "means nothing without run")
	case c.Run == nil && c.Reads != nil:
		return invalid("reads", "means nothing without run")
	case c.Certificate != "" && c.Timeout != 0:
		return invalid("timeout", "means nothing with certificate")
	case c.TCP != "":
		host, port, _ := net.SplitHostPort(c.TCP)
		if n, err := strconv.ParseUint(port, 10, 16); host == "" || err != nil || n == 0 {
			return invalid("tcp", "%q is not a host and a port, such as 127.0.0.1:80 or [::1]:80", c.TCP)
		}
	}
	_, err := c.parse(c.timeout())
	return cmp.Or(err, c.validateExpiry(), validatePaths("reads", c.Reads))
}

func (c *Check) timeout() time.Duration { return cmp.Or(c.Timeout, defaultCheckTimeout) }

// Probes implements Resource.
func (c *Check) Probes() []*executorv1.Probe {
	if c.Certificate == "" {
		return nil
	}
	return []*executorv1.Probe{pemProbe(c.Certificate, true)}
}

// Diff implements Resource.
func (c *Check) Diff(in Input) (Diff, error) {
	if c.Certificate != "" {
		return Diff{}, c.judge(in.Observed[0].GetPath())
	}
	check := &executorv1.Check{TimeoutNanoseconds: int64(c.timeout())}
	switch {
	case c.Run != nil:
		check.Kind = &executorv1.Check_Command{Command: &executorv1.Command{Argv: c.Run, User: string(c.User), TimeoutNanoseconds: int64(c.timeout())}}
	case c.HTTP != "":
		check.Kind = &executorv1.Check_Relayed{Relayed: true}
	default:
		check.Kind = &executorv1.Check_Tcp{Tcp: c.TCP}
	}
	d := Diff{Certain: true, Set: Set{Reads: c.Reads}}
	d.do(&executorv1.Operation{Kind: &executorv1.Operation_Check{Check: check}})
	return d, nil
}

func (c *Check) after() []ID {
	return append([]ID{{"user", string(c.User)}, {"file", c.CA}}, c.providers()...)
}

func (*Check) action() {}
func (*Check) check()  {}
