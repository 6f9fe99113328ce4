package document

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
)

// marked is blue, with a red top left quarter.
func marked(w, h int) image.Image {
	m := image.NewRGBA(image.Rect(0, 0, w, h))
	draw.Draw(m, m.Rect, image.NewUniform(color.RGBA{B: 255, A: 255}), image.Point{}, draw.Src)
	draw.Draw(m, image.Rect(0, 0, w/2, h/2), image.NewUniform(color.RGBA{R: 255, A: 255}), image.Point{}, draw.Src)
	return m
}

func encoded(m image.Image, encode func(io.Writer, image.Image) error) string {
	var data strings.Builder
	if err := encode(&data, m); err != nil {
		panic(err)
	}
	return data.String()
}

func asJPEG(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }

// heldAs adds an Exif orientation.
func heldAs(photo string, orientation byte) string {
	exif := "Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00"
	return photo[:2] + "\xff\xe1\x00" + string(byte(len(exif)+2)) + exif + photo[2:]
}

// redWebP is a lossless 8×8 image whose five codes have one symbol each, so that its pixels take no bits.
func redWebP() string {
	var bits, used uint64
	data := []byte{0x2f}
	put := func(value, width uint64) {
		for bits, used = bits|value<<used, used+width; used >= 8; bits, used = bits>>8, used-8 {
			data = append(data, byte(bits))
		}
	}
	put(7, 14)
	put(7, 14)
	put(0, 7)
	for _, symbol := range []uint64{0, 255, 0, 255, 0} { // green, red, blue, alpha, distance
		put(0b101|symbol<<3, 11)
	}
	data = append(data, byte(bits), 0, 0, 0)
	size := func(n int) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }
	return "RIFF" + size(len(data)+12) + "WEBPVP8L" + size(len(data)) + string(data)
}

func TestPicturesSuitEveryService(t *testing.T) {
	photo, shot := encoded(marked(40, 24), asJPEG), encoded(marked(40, 24), png.Encode)
	for name, c := range map[string]struct {
		data, mediaType string
		size, red       image.Point
	}{
		"PNG":         {shot, "image/png", image.Pt(40, 24), image.Pt(3, 3)},
		"bad profile": {shot[:33] + "\x00\x00\x00\x01iCCPxsum!" + shot[33:], "image/png", image.Pt(40, 24), image.Pt(3, 3)},
		"JPEG":        {photo, "image/jpeg", image.Pt(40, 24), image.Pt(3, 3)},
		"GIF":         {encoded(marked(40, 24), func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) }), "image/png", image.Pt(40, 24), image.Pt(3, 3)},
		"BMP":         {encoded(marked(40, 24), bmp.Encode), "image/png", image.Pt(40, 24), image.Pt(3, 3)},
		"WebP":        {redWebP(), "image/png", image.Pt(8, 8), image.Pt(3, 3)},
		"wide":        {encoded(marked(4000, 40), png.Encode), "image/png", image.Pt(2000, 20), image.Pt(990, 3)},
		"a thread":    {encoded(marked(2, 9000), png.Encode), "image/png", image.Pt(1, 2000), image.Pt(-1, -1)},
		"upside down": {heldAs(photo, 3), "image/jpeg", image.Pt(40, 24), image.Pt(37, 21)},
		"clockwise":   {heldAs(photo, 6), "image/jpeg", image.Pt(24, 40), image.Pt(21, 3)},
		"counter":     {heldAs(photo, 8), "image/jpeg", image.Pt(24, 40), image.Pt(3, 37)},
	} {
		picture, err := NewPicture(c.data)
		if err != nil || KindOf("", c.data) != Image {
			t.Errorf("%s: kind %d, %v", name, KindOf("", c.data), err)
			continue
		}
		shown, format, err := image.Decode(bytes.NewReader(picture.Data))
		if err != nil || "image/"+format != c.mediaType || picture.MediaType != c.mediaType || shown.Bounds().Size() != c.size {
			t.Fatalf("%s became %s (%s), %v", name, picture.MediaType, picture.Summary, err)
		}
		if r, _, b, _ := shown.At(c.red.X, c.red.Y).RGBA(); r <= b && c.red.X >= 0 {
			t.Errorf("%s is not red at %v", name, c.red)
		}
	}
}

func TestNoiseIsBroughtUnderTheSizeLimit(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 1200, 1100))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for i := 3; i < len(noise.Pix); i += 4 {
		noise.Pix[i] = 255
	}
	picture, err := NewPicture(encoded(noise, bmp.Encode))
	if err != nil || len(picture.Data) > maxImageSize || picture.MediaType != "image/jpeg" {
		t.Errorf("got %s of %d bytes, %v", picture.MediaType, len(picture.Data), err)
	}
}

func TestBadImagesNameTheCause(t *testing.T) {
	good := encoded(marked(40, 24), png.Encode)
	for data, cause := range map[string]string{
		"GIF89a\xff\xff\xff\xff\x00\x00\x00": "65535×65535",
		good[:len(good)-30]:                  "damaged",
		"II*\x00":                            "not a PNG",
	} {
		if _, err := NewPicture(data); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.12q gave %v, want %q", data, err, cause)
		}
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add(heldAs("\xff\xd8", 6))
	f.Add("Exif\x00\x00II*\x00\xff\xff\xff\xff")
	f.Fuzz(func(t *testing.T, data string) {
		if o := orientationOf(data); o < 1 || o > 8 {
			t.Errorf("orientation %d", o)
		}
	})
}

func FuzzPNGChunks(f *testing.F) {
	f.Add("\x00\x00\x00\x01iCCPxsum!\xff\xff\xff\xffIDAT0000")
	f.Fuzz(func(t *testing.T, chunks string) {
		if once := withoutDamagedExtras(pngMark + chunks); withoutDamagedExtras(once) != once {
			t.Errorf("%q is still damaged", once)
		}
	})
}
