package kind

import (
	"strconv"
	"time"

	executorv1 "suil.dev/suil/gen/suil/executor/v1"
)

const (
	// noLimit is an empty field of /etc/shadow, as chage writes it.
	noLimit = -1
	// maxDays is the longest time that /etc/shadow customarily holds.
	maxDays = 99999
	never   = "never"
	day     = 24 * time.Hour
)

// Ageing is the attributes that limit how long a user's password and account last.
type Ageing struct {
	MinDays      *int64 `attr:"password_min_days" doc:"How many days must pass before the user may change the password again."`
	MaxDays      *int64 `attr:"password_max_days" doc:"How many days a password lasts. -1 is for ever."`
	WarnDays     *int64 `attr:"password_warn_days" doc:"For how many days before the password expires the user is warned."`
	InactiveDays *int64 `attr:"password_inactive_days" doc:"For how many days an expired password can still be changed at login. -1 is for ever."`
	Expires      string `attr:"expires" doc:"The day from which the account cannot be used, as 2030-12-31, or never."`
}

// A shadowField is an attribute that chage sets with one option. Its values count days.
type shadowField struct {
	attribute, option string
	have              int64
	want              *int64
}

// fields pairs the attributes with what the node has.
func (a Ageing) fields(found *executorv1.Ageing) []shadowField {
	var expires *int64
	if a.Expires == never {
		expires = new(int64(noLimit))
	} else if date, err := time.Parse(time.DateOnly, a.Expires); err == nil {
		expires = new(date.Unix() / int64(day.Seconds()))
	}
	return []shadowField{
		{"password_min_days", "--mindays", found.GetMinDays(), a.MinDays},
		{"password_max_days", "--maxdays", found.GetMaxDays(), a.MaxDays},
		{"password_warn_days", "--warndays", found.GetWarnDays(), a.WarnDays},
		{"password_inactive_days", "--inactive", found.GetInactiveDays(), a.InactiveDays},
		{"expires", "--expiredate", found.GetExpires(), expires},
	}
}

func (f shadowField) show(days int64) string {
	switch {
	case f.attribute != "expires":
		return strconv.FormatInt(days, 10)
	case days < 0:
		return never
	}
	return time.Unix(0, 0).UTC().AddDate(0, 0, int(days)).Format(time.DateOnly)
}

func (a Ageing) validate() error {
	for _, f := range a.fields(nil) {
		switch {
		case f.attribute != "expires":
			if f.want != nil && (*f.want < noLimit || *f.want > maxDays) {
				return invalid(f.attribute, "must be from 0 to %d, or -1 for no limit", maxDays)
			}
		// Programs disagree on whether day 0 means never.
		case a.Expires != "" && a.Expires != never && (f.want == nil || *f.want < 1):
			return invalid(f.attribute, "%q is not a day after 1970-01-01, such as 2030-12-31, or %q", a.Expires, never)
		}
	}
	if a.MinDays != nil && a.MaxDays != nil && *a.MaxDays != noLimit && *a.MinDays > *a.MaxDays {
		return invalid("password_min_days", "is more than password_max_days, so the password could not be changed when it expires")
	}
	return nil
}

// compareAgeing comes after any change of password, which makes that new.
func (u *User) compareAgeing(d *Diff, found *executorv1.UserState) {
	have := found.GetAgeing()
	do, undo := []string{"chage"}, []string{"chage"}
	for _, f := range u.fields(have) {
		if f.want == nil || found.GetExists() && f.have == *f.want {
			continue
		}
		before := ""
		if found.GetExists() {
			before, undo = f.show(f.have), append(undo, f.option, formatID(f.have))
		}
		d.change(f.attribute, before, f.show(*f.want))
		do = append(do, f.option, formatID(*f.want))
	}
	switch {
	case len(do) == 1:
	case !found.GetExists(): // Its undo removes the user.
		d.runTool(toolCall(append(do, "--", u.Name)...))
	default:
		d.runTool(toolCall(append(do, "--", u.Name)...), toolCall(append(undo, "--", u.Name)...))
		kept := u.PasswordHash == "" || u.PasswordHash == string(found.GetPasswordHash())
		if limit := u.MaxDays; kept && limit != nil && *limit != noLimit && *limit != have.GetMaxDays() && have.GetPasswordAge() > *limit {
			d.note("its password is older than that, so it expires at once: a login, even by key, must then change it")
		}
	}
}

// noteLockOut says when the changes will end the logins of the user that Suil logs in as.
// The guard cannot see that coming, since it tests a login only now.
func (u *User) noteLockOut(d *Diff, found *executorv1.UserState) {
	if d.changes("expires") && u.Expires != never {
		d.note("Suil logs in as %s, and is locked out from %s", u.Name, u.Expires)
	}
	age := found.GetAgeing().GetPasswordAge() // It is negative if the password has no date, and so never expires.
	if d.changes("password_hash") {
		age = 0
	}
	if u.MaxDays == nil || *u.MaxDays == noLimit || *u.MaxDays == maxDays || age < 0 || !d.changes("password_max_days") && !d.changes("password_hash") {
		return
	}
	when := "at once"
	if left := *u.MaxDays - age; left == 1 {
		when = "in 1 day"
	} else if left > 1 {
		when = "in " + strconv.FormatInt(left, 10) + " days"
	}
	d.note("Suil logs in as %s, and is locked out %s unless the password is changed: PAM then refuses a login by key too", u.Name, when)
}
