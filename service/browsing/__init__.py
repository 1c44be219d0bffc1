"""Going through the library by date, taking photos out of it, and hiding them."""
