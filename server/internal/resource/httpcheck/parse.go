package httpcheck

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// No error in this file quotes a URL or a header's value, which may hold a secret.

// ParseURL reads an http or https URL.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || !isHTTP(u) || strings.Contains(u.RawQuery, " ") {
		return nil, errors.New("is not an http or https URL, such as http://127.0.0.1:8080/health")
	}
	return u, nil
}

func isHTTP(u *url.URL) bool {
	number, err := strconv.ParseUint(port(u), 10, 16)
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && err == nil && number != 0
}

// ParseHeaders reads the headers of a request.
func ParseHeaders(given map[string]string) (http.Header, error) {
	headers := make(http.Header)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch value := given[name]; {
		case !httpguts.ValidHeaderFieldName(name):
			return nil, fmt.Errorf("%q cannot name a header", name)
		case headers.Values(name) != nil:
			return nil, fmt.Errorf("%s is given twice", http.CanonicalHeaderKey(name))
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("%s holds a line break or another control character", name)
		case strings.EqualFold(name, "Host") && !isHost(value):
			return nil, fmt.Errorf("%s is not a host's name, with or without a port", name)
		default:
			headers.Set(name, value)
		}
	}
	return headers, nil
}

func isHost(text string) bool {
	u, err := ParseURL("http://" + text)
	return err == nil && u.Host == text && httpguts.ValidHostHeader(text)
}

// Statuses are the statuses that pass, each a number such as "204" or a class such as "2xx".
type Statuses []string

var statusPattern = regexp.MustCompile(`^[1-5](\d\d|xx)$`)

// ParseStatuses reads statuses that have commas between them.
func ParseStatuses(text string) (statuses Statuses, _ error) {
	for word := range strings.SplitSeq(text, ",") {
		if word = strings.TrimSpace(word); !statusPattern.MatchString(word) {
			return nil, fmt.Errorf(`%q is not a status, such as 200, "2xx" or "200, 401"`, text)
		}
		statuses = append(statuses, word)
	}
	return statuses, nil
}

func (s Statuses) has(code int) bool {
	return slices.Contains(s, strconv.Itoa(code)) || slices.Contains(s, strconv.Itoa(code/100)+"xx")
}

// String returns the statuses for people to read.
func (s Statuses) String() string { return strings.Join(s, " or ") }
