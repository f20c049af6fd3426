"""GStreamer's RTSP server, playing a file. It runs under the system's Python, which has the bindings.

Arguments: port, file, "audio" or "silent", and perhaps user:password. It prints its port once it listens.
"""

import os
import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

PLUGINS = ("qtdemux", "h264parse", "rtph264pay", "rtpmp4gpay", "rtpbin")


def require_login(server, factory, login):
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    auth = GstRtspServer.RTSPAuth()
    auth.add_basic(GstRtspServer.RTSPAuth.make_basic(*login.split(":", 1)), token)
    server.set_auth(auth)
    permissions = GstRtspServer.RTSPPermissions()
    for permission in ("media.factory.access", "media.factory.construct"):
        permissions.add_permission_for_role("viewer", permission, True)
    factory.set_permissions(permissions)


def serve(port, path, sound, login=None):
    launch = f'filesrc location="{path}" ! qtdemux name=file file.video_0 ! queue ! h264parse'
    launch += " ! rtph264pay name=pay0 pt=96 config-interval=-1"
    if sound == "audio":
        launch += " file.audio_0 ! queue ! rtpmp4gpay name=pay1 pt=97"
    server, factory = GstRtspServer.RTSPServer(address="127.0.0.1", service=port), GstRtspServer.RTSPMediaFactory()
    factory.set_launch(f"( {launch} )")
    if login:
        require_login(server, factory, login)
    server.get_mount_points().add_factory("/live", factory)
    if not server.attach(None):
        sys.exit(f"Port {port} is taken.")
    print(server.get_bound_port(), flush=True)
    # Its input closes if the tests are killed.
    GLib.io_add_watch(0, GLib.PRIORITY_DEFAULT, GLib.IO_HUP, lambda *_: os._exit(0))
    GLib.MainLoop().run()


if __name__ == "__main__":
    Gst.init(None)
    if not all(map(Gst.ElementFactory.find, PLUGINS)):
        sys.exit("A GStreamer plugin is missing.")
    if sys.argv[1:]:
        serve(*sys.argv[1:])
