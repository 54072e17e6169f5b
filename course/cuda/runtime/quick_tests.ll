; The tests that cuda/accesses.py puts before the host's loads and stores. They are inlined, and call
; checker.c only when they fail.

@__course_nowhere = external global i8
@__course_shortcuts = external global ptr
declare ptr @__course_check(ptr, ptr, i64, i32, i32) cold nounwind
declare void @__course_outside(ptr, i64, ptr, i64, i32, i32) cold noreturn nounwind
declare void @__course_reads_mark(ptr, i64, i32, i32) cold nounwind
declare void @__course_clear_mark(ptr) cold nounwind
declare void @__course_reads_all(ptr, i64, i32) nounwind
declare i64 @__course_string_size(ptr) nounwind

; Are the `size` bytes at `address` among the `bytes` at `start`?
define internal i1 @course.holds(ptr %start, i64 %bytes, ptr %address, i64 %size) alwaysinline nounwind {
  %first = ptrtoint ptr %start to i64
  %here = ptrtoint ptr %address to i64
  %offset = sub i64 %here, %first
  %left = sub i64 %bytes, %offset
  %starts.inside = icmp ule i64 %offset, %bytes
  %ends.inside = icmp ule i64 %size, %left
  %inside = and i1 %starts.inside, %ends.inside
  ret i1 %inside
}

; For an access whose bounds are known here. 3 is RETURNS of checker.c.
define internal void @course.within(ptr %start, i64 %bytes, ptr %address, i64 %size, i32 %site, i32 %how) alwaysinline nounwind {
  %may.be.the.end = icmp eq i32 %how, 3
  %needed = select i1 %may.be.the.end, i64 0, i64 %size
  %inside = call i1 @course.holds(ptr %start, i64 %bytes, ptr %address, i64 %needed)
  br i1 %inside, label %done, label %outside
outside:
  call void @__course_outside(ptr %start, i64 %bytes, ptr %address, i64 %size, i32 %site, i32 %how)
  unreachable
done:
  ret void
}

; A std::vector starts with pointers to its first element and past its last.
define internal void @course.in_vector(ptr %vector, ptr %address, i64 %size, i32 %site, i32 %how) alwaysinline nounwind {
  %start = load ptr, ptr %vector, align 8
  %second = getelementptr ptr, ptr %vector, i64 1
  %stop = load ptr, ptr %second, align 8
  %first = ptrtoint ptr %start to i64
  %last = ptrtoint ptr %stop to i64
  %bytes = sub i64 %last, %first
  call void @course.within(ptr %start, i64 %bytes, ptr %address, i64 %size, i32 %site, i32 %how)
  ret void
}

; For any other access. `recent` holds the array that this place in the program used last.
define internal void @course.check(ptr %recent, ptr %base, ptr %address, i64 %size, i32 %site, i32 %how) alwaysinline nounwind {
  %array = load ptr, ptr %recent, align 8
  %start = load ptr, ptr %array, align 8
  %second = getelementptr i64, ptr %array, i64 1
  %open = load i64, ptr %second, align 8
  %has.base = call i1 @course.holds(ptr %start, i64 %open, ptr %base, i64 0)
  %has.bytes = call i1 @course.holds(ptr %start, i64 %open, ptr %address, i64 %size)
  %same = and i1 %has.base, %has.bytes
  br i1 %same, label %done, label %ask
ask:
  %found = call ptr @__course_check(ptr %base, ptr %address, i64 %size, i32 %site, i32 %how)
  store ptr %found, ptr %recent, align 8
  br label %done
done:
  ret void
}

; For a row out of a table of pointers, which may be another one each time. This is `shortcut` of arrays.c.
define internal void @course.check_row(ptr %base, ptr %address, i64 %size, i32 %site, i32 %how) alwaysinline nounwind {
  %key = ptrtoint ptr %base to i64
  %scrambled = mul i64 %key, u0x9e3779b97f4a7c15
  %index = lshr i64 %scrambled, 50
  %shortcut = getelementptr ptr, ptr @__course_shortcuts, i64 %index
  call void @course.check(ptr %shortcut, ptr %base, ptr %address, i64 %size, i32 %site, i32 %how)
  ret void
}

; Does the word start as a mark does? checker.c looks at the rest.
define internal i1 @course.may_be_marked(ptr %word) alwaysinline nounwind null_pointer_is_valid {
  %half = load i16, ptr %word, align 1
  %marked = icmp eq i16 %half, u0xf3a7
  ret i1 %marked
}

define internal ptr @course.word_of(ptr %address) alwaysinline nounwind {
  %here = ptrtoint ptr %address to i64
  %excess = and i64 %here, 3
  %back = sub i64 0, %excess
  %word = getelementptr i8, ptr %address, i64 %back
  ret ptr %word
}

define internal void @course.before_load(ptr %address, i64 %size, i32 %site, i32 %is.float) alwaysinline nounwind {
  %is.small = icmp ult i64 %size, 4
  %around = call ptr @course.word_of(ptr %address)
  %word = select i1 %is.small, ptr %around, ptr %address
  %marked = call i1 @course.may_be_marked(ptr %word)
  br i1 %marked, label %ask, label %done
ask:
  call void @__course_reads_mark(ptr %address, i64 %size, i32 %site, i32 %is.float)
  br label %done
done:
  ret void
}

define internal void @course.before_small_store(ptr %address) alwaysinline nounwind {
  %word = call ptr @course.word_of(ptr %address)
  %marked = call i1 @course.may_be_marked(ptr %word)
  br i1 %marked, label %clear, label %done
clear:
  call void @__course_clear_mark(ptr %word)
  br label %done
done:
  ret void
}
