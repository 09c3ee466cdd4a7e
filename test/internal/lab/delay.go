package lab

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Delay adds to the round trip between the host and the rest of the lab, until the returned
// function is called. It holds back each Ethernet frame, so TCP behaves as on a long link.
// Not every kernel has netem, so the frames pass through this process, between two taps.
func (h *Host) Delay(ctx context.Context, roundTrip time.Duration) (undo func() error, err error) {
	near, far, bridge := h.Name+"-near", h.Name+"-far", h.Name+"-bridge"
	nearTap, err := h.lab.network.openTap(near)
	if err != nil {
		return nil, err
	}
	farTap, err := h.lab.network.openTap(far)
	if err != nil {
		nearTap.Close()
		return nil, err
	}
	go relay(nearTap, farTap, roundTrip/2)
	go relay(farTap, nearTap, roundTrip/2)

	undo = func() error {
		nearTap.Close()
		farTap.Close()
		return h.lab.network.ip(context.WithoutCancel(ctx), "link set "+h.Name+" master switch", "link delete "+bridge)
	}
	err = h.lab.network.ip(ctx,
		"link add "+bridge+" up type bridge",
		"link set "+h.Name+" master "+bridge,
		"link set "+far+" txqueuelen 10000 master "+bridge+" up",
		"link set "+near+" txqueuelen 10000 master switch up")
	if err != nil {
		_ = undo() // It fails where the set-up did.
		return nil, err
	}
	return undo, nil
}

// openTap makes a link that lasts until the file is closed. A read or write is one frame.
func (n *network) openTap(name string) (*os.File, error) {
	return inNetwork(n, func() (*os.File, error) {
		request, err := unix.NewIfreq(name)
		if err != nil {
			return nil, err
		}
		request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI)
		fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err != nil {
			return nil, fmt.Errorf("opening /dev/net/tun: %w", err)
		}
		if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
			unix.Close(fd)
			return nil, fmt.Errorf("making the tap %s: %w", name, err)
		}
		return os.NewFile(uintptr(fd), name), nil
	})
}

// relay copies frames, each one late, until from is closed.
func relay(from, to *os.File, delay time.Duration) {
	type frame struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan frame, 1<<14)
	defer close(inFlight)
	go func() {
		for f := range inFlight {
			time.Sleep(time.Until(f.due))
			_, _ = to.Write(f.data) // A link may lose a frame.
		}
	}()
	for {
		data := make([]byte, 2048)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		inFlight <- frame{data[:n], time.Now().Add(delay)}
	}
}
