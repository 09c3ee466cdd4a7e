package snapshot

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"suil.dev/suil/server/internal/problem"
)

// Folder takes snapshots of a site's folder, and reads again only the files
// that have changed. It is safe for concurrent use.
type Folder struct {
	dir, stateDir string

	mu   sync.Mutex
	read map[string]cachedFile // by path
	last *Snapshot
}

// cachedFile is a file's content, valid while the file has the same stamp.
type cachedFile struct {
	stamp stamp
	blob  blob
	held  bool
}

// NewFolder returns the Folder at dir. The folder stateDir, which may be "", is
// left out of snapshots. If it exists, the hashes of big files are cached there.
func NewFolder(dir, stateDir string) *Folder { return &Folder{dir: dir, stateDir: stateDir} }

// Snapshot returns the site as it is now. Big files stay on disk, and reading
// one fails once it has changed.
func (f *Folder) Snapshot(ctx context.Context) (*Snapshot, error) {
	return f.take(ctx, io.Discard)
}

// Observe is like Snapshot, and also returns what shows whether the folder is being written to.
func (f *Folder) Observe(ctx context.Context) (*Snapshot, Activity, error) {
	stamps := fnv.New64a()
	snapshot, err := f.take(ctx, stamps)
	return snapshot, Activity{Stamps: stamps.Sum64(), GitMarker: gitMarker(f.dir)}, err
}

// take takes a snapshot, and writes the stamp of each file and folder to stamps.
func (f *Folder) take(ctx context.Context, stamps io.Writer) (*Snapshot, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := os.Stat(f.dir); err != nil {
		return nil, fmt.Errorf("reading the site: %w", err)
	}
	if f.read == nil {
		f.read = f.loadSums()
	}
	s := scan{Folder: f, listing: newListing(), fresh: map[string]cachedFile{}, stamps: stamps}
	s.state, _ = os.Stat(f.stateDir) // nil if there is none to leave out
	for _, root := range roots() {
		if err := s.walk(ctx, root); err != nil {
			return nil, err
		}
	}
	if err := s.readFiles(ctx); err != nil {
		return nil, err
	}
	f.saveSums(s.fresh)
	f.read = s.fresh

	blobs, err := s.flatten()
	if s.problems.Add(err); s.problems.Err() != nil {
		return nil, s.problems.Err()
	}
	snapshot, err := fromBlobs(blobs, "")
	if err != nil {
		return nil, err
	}
	if f.last != nil && f.last.id == snapshot.id && f.last.commit != "" && f.last.commit == head(ctx, f.dir) {
		snapshot.commit = f.last.commit
	} else {
		snapshot.commit = checkedOut(ctx, f.dir)
	}
	f.last = snapshot
	return snapshot, nil
}

// scan is one pass over a folder.
type scan struct {
	*Folder
	*listing
	state fs.FileInfo
	fresh map[string]cachedFile
	// unread holds the files that were listed, in order.
	unread   []listedFile
	stamps   io.Writer
	problems problem.List
}

type listedFile struct {
	name       string
	stamp      stamp
	executable bool
}

// walk lists the file, link or folder at name. An error about one file is recorded as a
// problem. A returned error ends the scan.
func (s *scan) walk(ctx context.Context, name string) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case len(s.blobs)+len(s.links) > maxFiles:
		return errTooMany
	case !belongs(name):
		return nil
	}
	children, err := s.record(name)
	s.report(name, err)
	for _, child := range children {
		if err := s.walk(ctx, path.Join(name, child.Name())); err != nil {
			return err
		}
	}
	return nil
}

// report records an error about one file, unless the file has just gone.
func (s *scan) report(name string, err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	s.problems.Add(problem.Errorf(problem.Pos{File: name}, "%w", err))
}

// record records a file or a link, or returns what is in a folder.
func (s *scan) record(name string) ([]fs.DirEntry, error) {
	onDisk := filepath.Join(s.dir, name)
	var st unix.Stat_t
	err := unix.Lstat(onDisk, &st)
	if err != nil {
		return nil, err
	}
	if st.Mode&unix.S_IFMT == unix.S_IFDIR {
		if about, err := os.Lstat(onDisk); err != nil || os.SameFile(about, s.state) {
			return nil, err
		}
	}
	_ = binary.Write(s.stamps, binary.LittleEndian, stampOf(&st)) // A hash never fails.
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return os.ReadDir(onDisk)
	case unix.S_IFLNK:
		s.links[name], err = os.Readlink(onDisk)
		return nil, err
	case unix.S_IFREG:
		return nil, s.listFile(listedFile{name, stampOf(&st), st.Mode&unix.S_IXUSR != 0})
	}
	return nil, errors.New("a site holds only files, folders and links")
}

func (s *scan) listFile(file listedFile) error {
	if file.stamp.Size > maxSize {
		return errTooBig
	}
	s.blobs[file.name], s.unread = blob{size: file.stamp.Size}, append(s.unread, file)
	return nil
}

// readFiles reads the files that were listed, unless their sizes show that the site is too large.
func (s *scan) readFiles(ctx context.Context) error {
	blobs, err := s.flatten()
	if errors.Is(err, ErrTooLarge) {
		return err
	}
	var size int64
	for _, b := range blobs {
		size += b.size
	}
	if size > maxSize {
		return errTooBig
	}
	clear(s.blobs)
	for _, file := range s.unread {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.report(file.name, s.addFile(file))
	}
	return nil
}

func (s *scan) addFile(file listedFile) error {
	name, now := file.name, file.stamp
	hold, settled := s.held.take(now.Size), now.settled()
	r, ok := s.read[name]
	if !ok || r.stamp != now || r.held != hold {
		var err error
		if r, err = s.readFile(name, now, hold); err != nil {
			return err
		}
	}
	r.blob.executable = file.executable
	s.blobs[name] = r.blob
	if settled {
		s.fresh[name] = r
	}
	return nil
}

func (f *Folder) readFile(name string, now stamp, hold bool) (cachedFile, error) {
	content, err := openStamped(filepath.Join(f.dir, name), now)
	if err != nil {
		return cachedFile{}, err
	}
	defer content.Close()
	if hold {
		data := make([]byte, now.Size)
		_, err := io.ReadFull(content, data)
		return cachedFile{now, heldBlob(data), true}, err
	}
	sum, err := sumOf(content)
	return f.leftOnDisk(name, now, sum), err
}

func (f *Folder) leftOnDisk(name string, at stamp, sum string) cachedFile {
	open := func() (Content, error) { return openStamped(filepath.Join(f.dir, name), at) }
	return cachedFile{stamp: at, blob: blob{size: at.Size, sum: sum, open: open}}
}
