from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.media.dates import written
from indexer.media.folder_dates import date_in_directories
from indexer.media.name_dates import date_in_name

AFTERNOON = [
    "Screen Shot 2020-01-02 at 3.04.05 PM.png",
    "Screenshot 2020-01-02 at 3.04.05\u202fpm (2).png",
    "Captura de pantalla 2020-01-02 a la(s) 3.04.05 p. m..png",
    "Bildschirmfoto 2020-01-02 um 15.04.05.png",
    "Capture d\u2019e\u0301cran 2020-01-02 a\u0300 15.04.05.png",
    "Снимок экрана 2020-01-02 в 15.04.05.png",
    "スクリーンショット 2020-01-02 午後3.04.05.png",
    "스크린샷 2020-01-02 오후 3.04.05.png",
    "截屏2020-01-02 下午3.04.05.png",
    "Screenshot 2020-01-02 150405.png",
    "Screenshot from 2020-01-02 15-04-05.png",
    "Screenshot_20200102-150405_Chrome.jpg",
    "Screenshot_2020-01-02-15-04-05-123_com.whatsapp.jpg",
    "screen-shot-2020-01-02-at-3-04-05-pm.png",
    "WhatsApp Image 2020-01-02 at 15.04.05 (1).jpeg",
    "WhatsApp Bild 2020-01-02 um 15.04.05_1a2b3c4d.jpg",
    "signal-2020-01-02-150405_002.jpeg",
    "photo_12@02-01-2020_15-04-05.jpg",
    "viber_image_2020-01-02_15-04-05-123.jpg",
    "KakaoTalk_20200102_150405123_01.jpg",
    "微信图片_20200102150405.jpg",
    "IMG20200102150405.jpg",
    "00000IMG_00000_BURST20200102150405123_COVER.jpg",
    "WIN_20200102_15_04_05_Pro.jpg",
    "Photo Jan 02 2020, 3 04 05 PM.jpg",
    "Foto 02.01.2020, 15 04 05.jpg",
    "ScreenRecording_01-02-2020 15-04-05_1.mp4",
    "Screen+Shot+2020-01-02+at+3.04.05+PM.png",
    "Screen%20Shot%202020-01-02%20at%203.04.05%20PM.png",
    "Picsart_20-01-02_15-04-05-123.jpg",
    "vlcsnap-2020-01-02-15h04m05s123.png",
]
IN_UTC = [
    "PXL_20200102_150405678.MP.jpg",
    "FB_IMG_1577977445123.jpg",
    "mmexport1577977445123.jpg",
    "1577977445123.jpg",
    "RPReplay_Final1577977445.mp4",
    "2020-01-02_15-04-05_UTC_1.jpg",
    "20200102_150405000_iOS.heic",
]


@pytest.mark.parametrize("name", AFTERNOON + IN_UTC)
def test_a_name_gives_its_time_and_whether_that_is_local(name):
    moment = datetime(2020, 1, 2, 15, 4, 5)
    assert date_in_name(name) == ((None, moment) if name in IN_UTC else ((moment, "second"), None))


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("Screen Shot 2020-01-02 at 12.04.05 AM.png", "2020-01-02T00:04:05"),
        ("Screen Shot 2020-01-02 at 12.04.05 PM.png", "2020-01-02T12:04:05"),
        ("Photo on 1-2-20 at 3.04 PM.jpg", "2020-01-02T15:04:00"),
        ("IMG-20200314-WA0001.jpg", "2020-03-14"),
        ("2020-03-14 Party 101112.jpg", "2020-03-14"),
        ("14 July 1959.tif", "1959-07-14"),
        ("Photo on 2010-01-02 at 15.04.jpg", "2010-01-02T15:04:00"),
        ("02-01-2020.jpg", None),
        ("20121004_10155432109876543_1234567890123456789_n.jpg", None),
        ("2020110112_7a3c.jpg", None),
        ("a3f20200314c.jpg", None),
        ("IMG_20201345.jpg", None),
        ("received_1577977445123456.jpeg", None),
        ("Snapchat-1577977445.jpg", None),
        ("4006381333931.jpg", None),
    ],
)
def test_a_name_gives_no_more_than_it_says(name, date):
    local, utc = date_in_name(name)
    assert (local and written(local), utc) == (date, None)


@pytest.mark.parametrize(
    ("directories", "date"),
    [
        ("Scans/2009-07-14 Wedding/church", "2009-07-14"),
        ("2009-07-14 Wedding/Best of 2009", "2009-07-14"),
        ("Hochzeit 14.07.2009", "2009-07-14"),
        ("20090714_wedding", "2009-07-14"),
        ("1998/07/14", "1998-07-14"),
        ("1998/07-14 Party", "1998-07-14"),
        ("1998/07 Holiday", "1998-07"),
        ("July 4th 2009", "2009-07-04"),
        ("14 de julio de 2009", "2009-07-14"),
        ("1998/July Holiday", "1998-07"),
        ("1998/199807", "1998-07"),
        ("199807 Holiday", "1998-07"),
        ("1998 - 07 - Holiday", "1998-07"),
        ("1975-00-00 Slides", "1975"),
        ("2009 10 year reunion", "2009"),
        ("1998/Juli", "1998-07"),
        ("1998-07 Holiday", "1998-07"),
        ("Holiday July 1998", "1998-07"),
        ("1998/Holiday/07", "1998"),
        ("1998/3 kids", "1998"),
        ("1998/Jan's party", "1998"),
        ("1998/Canon 2000D", "1998"),
        ("1998 50 years", "1998"),
        ("2009/Grandma 1950", "1950"),
        ("Takeout/Google Photos/Photos from 2019", "2019"),
        *(
            (name, None)
            for name in (
                "Canon 2000D;Canon EOS 2000 D;Nikon D2000;1920x1080;2000 px;Room 2001;IMG_2004;"
                "1990s;1998-2003;100CANON/07;3021;takeout-20230102T030405Z-001;Backup 2021-03-04;"
                "Old.photoslibrary/Masters/2015/07/14"
            ).split(";")
        ),
    ],
)
def test_directories_give_a_date_as_precisely_as_they_name_it(directories, date):
    found = date_in_directories(directories)
    assert (found and written(found)) == date


@given(st.lists(st.sampled_from([*"-_. /@t:²٣", "2020", "01", "31", "99", "jan", "pm", "150405"])))
def test_no_name_is_an_error(pieces):
    local, utc = date_in_name("".join(pieces))
    assert local is None or utc is None
    found = date_in_directories("".join(pieces))
    assert found is None or found.precision != "second"
