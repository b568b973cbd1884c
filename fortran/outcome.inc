! The last arguments of every procedure that can fail. With neither, a failure stops the program.
integer, intent(out), optional :: stat
character(*), intent(out), optional :: errmsg
