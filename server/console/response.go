package console

import (
	"cmp"
	"html/template"
	"io"
	"net/http"

	suilv1 "suil.dev/suil/gen/suil/v1"
)

// A response is a screen's answer.
type response interface {
	respond(http.ResponseWriter, *request)
}

// A page is a template inside the layout.
type page struct {
	Title string
	// Section is the name of the current link in the navigation.
	Section string
	// Template is executed with View, which is a struct of the screen's own.
	Template string
	View     any
	// Script names a file in static/ that the page loads as a module, if any.
	Script string
	// Status is 200 by default.
	Status int
}

// layoutView is what layout.html shows.
type layoutView struct {
	page
	Content  template.HTML
	Sections []section
	Caller   *suilv1.Token
}

func (p page) respond(w http.ResponseWriter, r *request) {
	content, err := execute(p.Template, p.View)
	var html string
	if err == nil {
		html, err = r.render("layout", layoutView{page: p, Content: template.HTML(content), Sections: sections(), Caller: r.caller})
	}
	if err != nil {
		r.log.ErrorContext(r.Context(), "the console could not show a page", "template", p.Template, "error", err)
		http.Error(w, "Suil could not show this page. Its log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = io.WriteString(w, html) // It fails only if the browser has gone.
}

// A redirect sends the browser to a path of the console.
type redirect string

func (to redirect) respond(w http.ResponseWriter, r *request) {
	w.Header().Set("Location", r.base+string(to))
	w.WriteHeader(http.StatusSeeOther)
}

// withCookie is a response that also sets a cookie.
type withCookie struct {
	response
	cookie *http.Cookie
}

func (c withCookie) respond(w http.ResponseWriter, r *request) {
	http.SetCookie(w, c.cookie)
	c.response.respond(w, r)
}
