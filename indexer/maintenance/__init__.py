"""Commands that look after a library. None touches a file in the user's folders."""
