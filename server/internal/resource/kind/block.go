package kind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A marker is a comment that ends in one of these and the block's name.
const (
	beginMarker = " BEGIN suil: "
	endMarker   = " END suil: "
)

// Block is the lines of a file between two markers.
type Block struct {
	Name    string  `attr:"name,key" doc:"Any name. It is written in the markers, as in # BEGIN suil: name."`
	Content *string `attr:"content" doc:"The lines between the markers. A new block goes at the end of the file."`
	Comment *string `attr:"comment" doc:"What starts a comment in the file. The default is #."`
	Edit
}

// Validate implements Resource.
func (b *Block) Validate() error {
	switch comment := b.comment(); {
	case b.Name != strings.TrimSpace(b.Name) || strings.Contains(b.Name, "\r") || hasMarker(" "+b.Name):
		return invalid("name", "%q would not be recognised in a marker", b.Name)
	case strings.TrimSpace(comment) == "" || strings.ContainsAny(comment, "\r\n") || hasMarker(comment):
		return invalid("comment", "must be what starts a one-line comment, such as # or //")
	case b.Content == nil && !b.absent():
		return invalid("content", `is required, unless state is "absent"`)
	case b.Content != nil && hasMarker(*b.Content):
		return invalid("content", "must not hold a block's marker")
	}
	return b.validate()
}

func hasMarker(text string) bool {
	return strings.Contains(text, beginMarker) || strings.Contains(text, endMarker)
}

func (b *Block) comment() string { return *cmp.Or(b.Comment, new("#")) }

// Diff implements Resource.
func (b *Block) Diff(in Input) (Diff, error) { return b.diff(in, b.edit) }

func (b *Block) edit(text lines) (lines, error) {
	begins, ends := b.find(text, beginMarker), b.find(text, endMarker)
	if len(begins)+len(ends) == 0 {
		if b.absent() {
			return text, nil
		}
		return text.add(b.lines()...), nil
	}
	if len(begins) != 1 || len(ends) != 1 || ends[0] < begins[0] || slices.ContainsFunc(text[begins[0]+1:ends[0]], hasMarker) {
		return nil, fmt.Errorf("%s has repeated, nested or unpaired markers for this block: fix them by hand", b.Path)
	}
	if b.absent() {
		return text.replace(begins[0], ends[0]), nil
	}
	return text.replace(begins[0], ends[0], b.lines()...), nil
}

// find returns the indexes of the lines that hold a marker of this block.
func (b *Block) find(text lines, marker string) []int {
	var found []int
	for i, line := range text {
		if strings.HasSuffix(strings.TrimSpace(line), marker+b.Name) {
			found = append(found, i)
		}
	}
	return found
}

func (b *Block) lines() []string {
	block := []string{b.comment() + beginMarker + b.Name}
	for line := range strings.Lines(*b.Content) {
		block = append(block, bare(line))
	}
	return append(block, b.comment()+endMarker+b.Name)
}

func (b *Block) shares(other Resource) bool { return b.coexists(other) }
func (b *Block) sensitive() []string        { return b.hides("content") }
