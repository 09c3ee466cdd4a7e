package machine

import (
	"cmp"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	storev1 "suil.dev/suil/gen/suil/store/v1"
	suilv1 "suil.dev/suil/gen/suil/v1"
	"suil.dev/suil/internal/fault"
	"suil.dev/suil/server/internal/store"
)

// OriginalTx is the part of a transaction that keeping, opening or deleting an original needs.
type OriginalTx interface {
	store.OriginalTx
	store.ContentTx
	store.AuditTx
}

// KeepOriginal stores a file after the earlier originals of its path, unless one of those has the same content.
func KeepOriginal(tx OriginalTx, node string, info *suilv1.Original, digest string, sealed store.Content) error {
	earlier, err := tx.OriginalsOf(node, info.GetPath())
	if err != nil || slices.ContainsFunc(earlier, func(o *storev1.Original) bool { return o.GetDigest() == digest }) {
		return err
	}
	info = proto.CloneOf(info)
	info.Number = int32(len(earlier) + 1)
	return errors.Join(sealed.Put(tx), tx.PutOriginal(node, &storev1.Original{Info: info, Digest: digest, Sealed: sealed.Sum}))
}

// Originals returns what is known of a node's originals, by path and number.
func Originals(r store.OriginalReader, node string) ([]*suilv1.Original, error) {
	all, err := r.Originals(node)
	infos := infosOf(all)
	slices.SortFunc(infos, func(a, b *suilv1.Original) int {
		return cmp.Or(cmp.Compare(a.GetPath(), b.GetPath()), cmp.Compare(a.GetNumber(), b.GetNumber()))
	})
	return infos, err
}

func infosOf(originals []*storev1.Original) (infos []*suilv1.Original) {
	for _, o := range originals {
		infos = append(infos, o.GetInfo())
	}
	return infos
}

// originalsAt returns the originals of a path, which may be the name that the site gave it.
func originalsAt(r store.OriginalReader, node, path string) ([]*storev1.Original, error) {
	found, err := r.OriginalsOf(node, path)
	if len(found) > 0 || err != nil {
		return found, err
	}
	all, err := r.Originals(node)
	if i := slices.IndexFunc(all, func(o *storev1.Original) bool { return path != "" && o.GetInfo().GetDeclaredPath() == path }); i >= 0 {
		return r.OriginalsOf(node, all[i].GetInfo().GetPath())
	}
	return nil, cmp.Or[error](err, fault.NotFound.Errorf("no original of %q was kept for %q", path, node).
		Hint("`suilctl original NODE` lists them; Suil keeps none of a file that it wrote, or that a package shipped"))
}

// OpenOriginal returns one original of a path, still sealed, and records who asked. Zero is the first.
func OpenOriginal(tx OriginalTx, actor, node, path string, number int32) (*suilv1.Original, []byte, error) {
	all, err := originalsAt(tx, node, path)
	if err != nil {
		return nil, nil, err
	}
	if number < 0 || int(number) > len(all) {
		return nil, nil, fault.NotFound.Errorf("%q has no original number %d: the last is %d", path, number, len(all))
	}
	o := all[max(number, 1)-1]
	var sealed wrapperspb.BytesValue
	err = store.Decode(tx, o.GetSealed(), &sealed)
	return o.GetInfo(), sealed.GetValue(), errors.Join(err, store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_ORIGINAL_OPENED, node+" "+path))
}

// DeleteOriginals deletes all the originals of a path, and returns what they were.
func DeleteOriginals(tx OriginalTx, actor, node, path string) ([]*suilv1.Original, error) {
	all, err := originalsAt(tx, node, path)
	if err != nil {
		return nil, err
	}
	for _, o := range all {
		if err := errors.Join(tx.DeleteOriginal(node, o), tx.ReleaseContent(o.GetSealed())); err != nil {
			return nil, err
		}
	}
	return infosOf(all), store.Audit(tx, actor, suilv1.AuditAction_AUDIT_ACTION_ORIGINAL_DELETED, node+" "+path)
}
