package login

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"suil.dev/suil/internal/fault"
)

// everyAlgorithm offers all that x/crypto/ssh has, so that old and hardened hosts can be
// reached. The weak ones come last, and are used only if the host has nothing better.
func everyAlgorithm() ssh.Config {
	sound, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	return ssh.Config{
		KeyExchanges: slices.Concat(sound.KeyExchanges, weak.KeyExchanges),
		Ciphers:      slices.Concat(sound.Ciphers, weak.Ciphers),
		MACs:         slices.Concat(sound.MACs, weak.MACs),
	}
}

func noCommonAlgorithm(h *hop, e *ssh.AlgorithmNegotiationError) error {
	setting := "Ciphers"
	switch {
	case e.What == "key exchange":
		setting = "KexAlgorithms"
	case e.What == "host key":
		setting = "HostKeyAlgorithms"
	case strings.Contains(e.What, "MAC"):
		setting = "MACs"
	}
	// The lists also carry flags for the protocol's extensions.
	named := func(list []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(list), func(name string) bool {
			return strings.HasPrefix(name, "ext-info-") || strings.HasPrefix(name, "kex-strict-")
		}), ", ")
	}
	return fault.Errorf("%s and Suil have no %s algorithm in common: it offers %s; Suil offers %s", h.address(), e.What, named(e.RequestedAlgorithms), named(e.SupportedAlgorithms)).
		Hint("add one of Suil's to %s in the host's sshd_config", setting)
}
