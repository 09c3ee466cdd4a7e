package site

import (
	"reflect"
	"testing"
)

func TestEveryFieldOfADeploymentAndAScheduleIsCompared(t *testing.T) {
	for _, part := range []func(*Node) reflect.Value{
		func(n *Node) reflect.Value { return reflect.ValueOf(&n.Deployment).Elem() },
		func(n *Node) reflect.Value { return reflect.ValueOf(n.Schedule).Elem() },
	} {
		older := &Node{Schedule: new(Schedule)}
		for i := range part(older).NumField() {
			newer := &Node{Schedule: new(Schedule)}
			switch field := part(newer).Field(i); {
			case !field.CanSet():
				continue
			case field.CanInt():
				field.SetInt(1)
			case field.Kind() == reflect.String:
				field.SetString("x")
			case field.Kind() == reflect.Bool:
				field.SetBool(true)
			case field.Kind() == reflect.Slice:
				field.Set(reflect.ValueOf([]string{"x"}))
			default:
				field.Set(reflect.New(field.Type().Elem()))
				if password := newer.Deployment.SudoPassword; password != nil {
					password.Text = "x"
				}
			}
			if changes := DiffSettings(older, newer); len(changes) != 1 {
				t.Errorf("a change of %s is shown as %v", part(older).Type().Field(i).Name, changes)
			}
		}
	}
}
