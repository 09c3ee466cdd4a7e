package store

import "time"

// Notifier signals a topic's subscribers, if the transaction commits.
type Notifier interface {
	Notify(topic string) error
}

// Queue hands a job to [Store.Work], if the transaction commits.
type Queue interface {
	Enqueue(Job) error
}

// Job is a piece of a run for a server to do.
type Job struct {
	Kind      JobKind
	Run       string
	Node      string    // only for JobNode
	NotBefore time.Time // zero means at once

	// A store that several servers share sets the rest.

	// Abandoned says that another server took the job and then died, at any point in it.
	Abandoned bool
	// Lost is closed when other servers may take this one for dead. The work must then stop.
	Lost <-chan struct{}
}

// JobKind says what a job is for.
type JobKind int

// The kinds of job.
const (
	JobPrepare JobKind = iota + 1 // compile a run's catalogues
	JobNode                       // plan or apply one node
	JobAdvance                    // decide a run's next step, such as after the wait between waves
)
