; What guards.py, dimensions.py and budget.py call. Each is inlined, and folds away where its outcome is known.

%attnsim.Object = type { i64, i64, i64, i32, i32 }

; A failure that touches no memory of the kernel's lets LLVM hoist its test out of a loop.
declare void @attnsim_stop(i32) cold noreturn nounwind nomerge memory(inaccessiblemem: readwrite)
declare void @attnsim_stray() cold noreturn nounwind memory(inaccessiblemem: readwrite)
declare void @attnsim_outside(i32, i32, i64, i64) cold noreturn nounwind memory(inaccessiblemem: readwrite)
declare void @attnsim_check_argument(i32, i32, i64, i64, i32) nounwind memory(inaccessiblemem: readwrite)
declare void @attnsim_register(i32, ptr) nounwind
declare [2 x i64] @attnsim_owner(ptr) nounwind willreturn memory(inaccessiblemem: read)
declare ptr @attnsim_push(ptr, i64, i32, i32, i64) nounwind
declare ptr @attnsim_pop(ptr, i64, i32, i32, i64) nounwind
declare i32 @attnsim_poll(ptr) nounwind

define internal void @attnsim.access(i32 %site, i32 %object, i64 %offset, i64 %bytes, i1 %writes) alwaysinline {
  %entry = getelementptr %attnsim.Object, ptr @attnsim_objects, i32 %object
  %limits = load %attnsim.Object, ptr %entry
  %size = extractvalue %attnsim.Object %limits, 0
  %write_start = extractvalue %attnsim.Object %limits, 1
  %write_stop = extractvalue %attnsim.Object %limits, 2
  %start = select i1 %writes, i64 %write_start, i64 0
  %stop = select i1 %writes, i64 %write_stop, i64 %size
  %span = sub i64 %stop, %start
  %into = sub i64 %offset, %start
  %last = sub i64 %span, %bytes
  %too_long = icmp ugt i64 %bytes, %span
  %too_far = icmp ugt i64 %into, %last
  %outside = or i1 %too_long, %too_far
  %touches = icmp ne i64 %bytes, 0
  %fails = and i1 %outside, %touches
  br i1 %fails, label %failed, label %inside
failed:
  %exact = load i1, ptr @attnsim.exact
  br i1 %exact, label %tell, label %give_up
tell:
  call void @attnsim_outside(i32 %site, i32 %object, i64 %offset, i64 %bytes)
  unreachable
give_up:
  call void @attnsim_stray()
  unreachable
inside:
  %varies = extractvalue %attnsim.Object %limits, 3
  %asks = icmp ne i32 %varies, 0
  br i1 %asks, label %ask, label %done
ask:
  %flag = zext i1 %writes to i32
  call void @attnsim_check_argument(i32 %site, i32 %object, i64 %offset, i64 %bytes, i32 %flag)
  br label %done
done:
  ret void
}

; The array starts %start bytes into its object, and the access %into bytes into the array.
define internal void @attnsim.subscript(i32 %site, i32 %object, i64 %start, i64 %index, i64 %limit, i64 %into, i64 %size, i64 %bytes, i1 %when) alwaysinline {
  %too_far = icmp uge i64 %index, %limit
  %lands_outside = icmp uge i64 %into, %size
  %outside = and i1 %too_far, %lands_outside
  %touches = icmp ne i64 %bytes, 0
  %happens = and i1 %touches, %when
  %fails = select i1 %happens, i1 %outside, i1 false
  br i1 %fails, label %failed, label %done
failed:
  %exact = load i1, ptr @attnsim.exact
  br i1 %exact, label %tell, label %give_up
tell:
  call void @attnsim_outside(i32 %site, i32 %object, i64 %start, i64 %index)
  unreachable
give_up:
  call void @attnsim_stray()
  unreachable
done:
  ret void
}

define internal { i32, i64 } @attnsim.find(ptr %pointer) alwaysinline {
  %owner = call [2 x i64] @attnsim_owner(ptr %pointer)
  %wide = extractvalue [2 x i64] %owner, 0
  %object = trunc i64 %wide to i32
  %base = extractvalue [2 x i64] %owner, 1
  %address = ptrtoint ptr %pointer to i64
  %offset = sub i64 %address, %base
  %first = insertvalue { i32, i64 } poison, i32 %object, 0
  %both = insertvalue { i32, i64 } %first, i64 %offset, 1
  ret { i32, i64 } %both
}

define internal void @attnsim.stop_if(i1 %fails, i32 %site) alwaysinline {
  br i1 %fails, label %failed, label %done
failed:
  call void @attnsim_stop(i32 %site)
  unreachable
done:
  ret void
}

define internal void @attnsim.tick(ptr %clock, i64 %steps) alwaysinline {
  %before = load i64, ptr %clock
  %after = add i64 %before, %steps
  store i64 %after, ptr %clock
  ret void
}

define internal void @attnsim.copy(ptr %entered, ptr %clock) alwaysinline {
  %now = load i64, ptr %clock
  store i64 %now, ptr %entered
  ret void
}

define internal void @attnsim.limit(ptr %clock, ptr %entered, i64 %most, i32 %site) alwaysinline {
  %now = load i64, ptr %clock
  %then = load i64, ptr %entered
  %spent = sub i64 %now, %then
  %fails = icmp ugt i64 %spent, %most
  call void @attnsim.stop_if(i1 %fails, i32 %site)
  ret void
}
