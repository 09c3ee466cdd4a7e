package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"html/template"
	"maps"
	"sync"
	"time"

	"google.golang.org/grpc/codes"

	"suil.dev/suil/internal/fault"
)

// An action is something that a user does. GET asks, and changes nothing. POST does it, once.
type action struct {
	ask func(*request) (confirmation, error)
	// do returns the page to go to. If it starts a run, it passes on [request.idempotencyKey].
	do func(*request) (redirect, error)
}

// A confirmation says what an action will touch.
type confirmation struct {
	// Title is the question, and Summary says what will happen.
	Title, Summary string
	Section        string
	// Nodes are those that it touches.
	Nodes    []string
	Warnings []string
	// Template, if set, is executed with View, for more details.
	Template string
	View     any
	Fields   []field
	// Button is a verb with its object, such as "Apply to 3 nodes".
	Button string
	Danger bool
	// Back is the page to return to without doing it.
	Back string
}

// A field is an input of a confirmation, which the action reads with [request.param].
type field struct {
	Name, Label, Value, Help string
	Required, Hidden         bool
}

type option struct{ Value, Label string }

// confirmView is what action.html shows.
type confirmView struct {
	confirmation
	URL, Key string
	Refusal  *errorView
}

// Details returns the HTML of the confirmation's own template.
func (v confirmView) Details() (template.HTML, error) {
	html, err := execute(v.Template, v.View)
	return template.HTML(html), err
}

const (
	keyField     = "key"
	maxKeyLength = 64
	// actionTimeout bounds an action, which goes on if its browser leaves.
	actionTimeout = time.Minute
)

// idempotencyKey is the same each time that one confirmation is sent, to whichever server.
func (r *request) idempotencyKey() string { return "console:" + r.PostFormValue(keyField) }

func (a action) confirm(r *request) (response, error) {
	c, err := a.ask(r)
	return confirmView{confirmation: c, URL: r.with(), Key: rand.Text()}.page(), err
}

func (v confirmView) page() page {
	return page{Title: v.Title, Section: v.Section, Template: "confirm", View: v}
}

func (a action) send(r *request) (response, error) {
	key := r.PostFormValue(keyField)
	if key == "" || len(key) > maxKeyLength {
		return nil, fault.Invalid.Errorf("the form is incomplete or too large, so nothing was done").Hint("go back, reload the page, and confirm again")
	}
	next, err := r.sent.once(sentForm{r.caller.GetActor(), r.URL.Path, key}, func() (redirect, error) {
		// A second click drops the first request, and must find its result.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), actionTimeout)
		defer cancel()
		detached := *r
		detached.Request = r.WithContext(ctx)
		return a.do(&detached)
	})
	if err == nil || codeOf(err) == codes.Unauthenticated {
		return next, err
	}
	return a.askAgain(r, key, err)
}

// askAgain shows why an action failed, above the form as the user filled it in.
func (a action) askAgain(r *request, key string, cause error) (response, error) {
	c, err := a.ask(r)
	if err != nil {
		return nil, cause
	}
	for i, f := range c.Fields {
		if !f.Hidden { // A hidden field describes what the page shows, which is now new.
			c.Fields[i].Value = cmp.Or(r.param(f.Name), f.Value)
		}
	}
	refusal, httpStatus := explain(cause)
	p := confirmView{confirmation: c, URL: r.with(), Key: key, Refusal: &refusal}.page()
	p.Status = httpStatus
	return p, nil
}

// sentForms remembers the confirmations that this server has carried out.
type sentForms struct {
	mu      sync.Mutex
	results map[sentForm]*formResult
}

type sentForm struct{ actor, path, key string }

type formResult struct {
	get func() (redirect, error)
	at  time.Time
}

// rememberFor is how long a confirmation that is sent again leads to its first result.
const rememberFor = 12 * time.Hour

func newSentForms() *sentForms { return &sentForms{results: map[sentForm]*formResult{}} }

// once calls do, unless it is running or has succeeded for this form. Every caller gets the same result.
func (s *sentForms) once(form sentForm, do func() (redirect, error)) (redirect, error) {
	s.mu.Lock()
	maps.DeleteFunc(s.results, func(_ sentForm, r *formResult) bool { return time.Since(r.at) > rememberFor })
	result := s.results[form]
	if result == nil {
		result = &formResult{get: sync.OnceValues(do), at: time.Now()}
		s.results[form] = result
	}
	s.mu.Unlock()

	next, err := result.get()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && s.results[form] == result {
		delete(s.results, form)
	}
	return next, err
}
